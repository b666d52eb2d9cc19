-- One row per member.
select email, role, by_email, by_bell, added_at, email_since from stored_members order by email
