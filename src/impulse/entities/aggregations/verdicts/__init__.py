"""Aggregations that pass or fail.

## Verdicts and coverage

`Limit`, `Always` and `Response` are *requirements*. Each gives a verdict per container in `limit_fact`, and per
instance in `limit_instance_fact`. The page lists each failure with its time and value, beside the signals around it.

| The container is | If |
|---|---|
| `fail` | An instance fails, however little was measured |
| `no_data` | Else, if an instance is, or if the signals that give the instances are known for too little time |
| `pass` | Else, if it has an instance |
| `not_triggered` | It has none |

Too little is under `min_coverage` of the recording, which lasts from `start_ts` to `stop_ts`, converted as for a
`TimeWindowEvent`. If those are missing, or hold under half of the channels' span, it is that span. What `where` cuts
out of a signal is unknown, so narrow a trigger with `&` instead. Point channels have no coverage.
"""
