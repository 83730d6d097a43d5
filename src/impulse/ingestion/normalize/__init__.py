"""The rules for times, names and values that hold for every format.

## Names and values

These rules hold for every format.

- `Speed [km/h]`, `Speed (km/h)`, `Speed, km/h` and `Speed/km/h` give the `channel_name` `Speed` and the `unit` `km/h`.
  A declared unit wins over brackets. After a slash only a unit's symbol counts, so `engine/rpm_limit` and `Pulses/s`
  stay whole.
- A no-break space is a blank. Text that was encoded twice, such as `Â°C`, is repaired.
- Channels that share a name are all kept, and `group` tells them apart.
- An empty cell is no reading. An invalid reading is NaN. So are `n/a` and the like among numbers, an instrument's
  overload codes (±9.9E+37 and 9.91E+37), and the codes of `--no-value`.
- Numbers are stored as doubles. The summary names a channel with whole numbers above 2^53, which lose their last
  digits.
- A column that is mostly text becomes a channel of [states](../how-to/states.md). The summary names what cannot be
  stored, such as arrays.

## Which column is the time

Times are stored as nanoseconds after 1970. Each channel keeps its own axis, and nothing is resampled. A reading lasts
until the channel's next one, and the last closes the channel. Equal neighbours are joined.

What a file does not settle is refused, and the message names the option that does:

- `--time-column NAME`, if two clocks disagree. The one that you name is the axis; a wall clock still dates it.
- `--time-column NAME` or `--sample-rate HZ`, if no column is recognisably the time, or its times do not advance.
- `--time-unit`, for numbers without a unit that may be no seconds: whole ones in uneven steps or in steps of 10 or
  more, or ones that contradict the header's step. Also for `08:19` (`h` or `min`), and for the day numbers of a
  spreadsheet (`excel`) or of MATLAB (`datenum`).
- `--time-format`, for an unusual spelling, such as `%H%M%S` in a short file with no date.
- `--date-order`, for `01/02/2024`.
- `--tz ZONE`, if dated rows repeat an hour, as at the end of summer time. With the zone, file order tells the two hours
  apart.

## Where the date comes from

- **No time zone.** Taken in `--tz`, UTC by default. A zone in a stamp, a heading, the header, a `Time zone` column or
  another clock wins. The computer's zone never matters.
- **A time of day.** On the date in the header, else the one in the file's name (`2024-03-14`, `20240314`). Without a
  date, the first row is at 0. Past midnight, or after a fall of over 75 minutes, it is the next day.
- **The time in parts.** Joined: `Date, Time`; `Year, Month, Day, Hour, Minute, Second`; `Year, DOY, HHMM`; stamps and
  their milliseconds; a GPS week and its seconds.
- **Seconds or another unit.** Dated by another clock, else by the header's start, else by a date and time in the file's
  name (`2024-03-14 09-15-30`, `20240314_091530`, `2024-03-14T0915Z`). Otherwise they count from `--start`, or from 0.
- **Unix time; seconds since 1904.** Recognised by their size, Unix time also in a first column without a name.
- **GPS time.** Told from Unix time by a date in another clock, the header or the file's name; else by `GPS` in its
  name, unless it would then lie in the future. Leap seconds are taken off. `--time-unit gps` or `unix` overrules this.
- **A step or rate in the header, or `--sample-rate`.** Evenly spaced readings.

## Several clocks

The finest clock that runs evenly is the axis, and the absolute one dates it. The others are stored as channels. Two
clocks agree if they stay within the coarser one's step, plus 1 s and 0.1 % of the time that has passed.

If they do not agree:

- **A counter is off by the ratio of two units, or has no unit.** The wall clock gives the unit.
- **The wall clock jumps or stands still while a counter runs on.** The counter is the axis, dated by the wall clock's
  first stretch that is not brief. If the jump was a pause that the counter left out, name the wall clock with
  `--time-column`.
- **A time of day misses whole days.** The other clock adds them.
- **A counter restarts or leaps.** The wall clock is the axis.
- **Only one wall clock has a zone.** It dates the other.
- **Anything else.** Refused, naming both.

A column such as `Run time [s]` may measure something else. It serves as the axis only if it agrees, and is never a
reason to refuse.

In TDMS, a group's clocks check each other if they stand side by side, or are one of timestamps and one of numbers. In
MDF the master is always the axis; a channel of Unix or GPS time dates the file if its header has no start, or one
before 2001, at New Year or at midnight sharp.

## Rows out of order

- **Rows with a full date, or Unix time.** Sorted and never moved. Where exports overlap, a reading with the same time
  and value counts once. So does a doubled row of a table.
- **An axis with no date restarts, as with laps.** Continued in file order.
- **A step back under 1 s, or one row out of place.** Sorted.
- **Readings that share a stamp.** The last holds. If most stamps repeat, they are spread evenly over the step.
- **A stray 0, a lone stamp far from its neighbours, or up to five on a far day.** Left out, with a warning.
- **Rows from before the clock was set, years before the others.** Left out, with a warning. If they are most of the
  rows, the file is refused.

A first or last stamp that is in order counts as far if its distance is over ten times the span of the others, and over
5 minutes. Next to uneven steps it must be over a year, since a signal that is logged on change may keep its first value
for long.

## Dropouts

A dropout is a gap: the reading before it ends after one usual step. A pause is one if it lasts longer than 1 s, and
longer than ten steps of the rate before it and of the rate after it.

- A pause between two stretches of steady logging is a dropout. So is a channel's silence for more than ten of its turns
  while the logger goes on, in that channel alone.
- A change of rate is none, nor is slowing down by degrees. Two equal slow steps in a row are a rate.
- A logger that stutters at less than about twice its main step is judged by its main rate.
- Logging quickly after each step of a test, and then slowly, gives none. A single slow step, or a shorter one, counts
  as that rate if the logger turns to it twice elsewhere.
- A logger that reports only changes has none.

`--max-gap 5s` makes every longer pause a dropout instead, and `--max-gap inf` none.
"""
