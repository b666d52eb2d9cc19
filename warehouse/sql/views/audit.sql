-- One row per change that someone made.
select happened_at, actor, action, subject, detail::json as detail from stored_audit
