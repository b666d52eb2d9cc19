-- What a trend counts: production runs that a rule sampled or whose scores were imported.
select * from production_verdicts where sample_percent is not null
