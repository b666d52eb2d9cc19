-- One row per test that was made from a run, in one test set or in all.
select test_set, source_run_id, body
from stored_saved_tests
where passes(test_set, $test_set)
order by test_set, sequence, source_run_id
