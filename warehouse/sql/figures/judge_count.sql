-- One row: how many judges ever gave a verdict.
select count(distinct judge) as judges from stored_first_verdicts
