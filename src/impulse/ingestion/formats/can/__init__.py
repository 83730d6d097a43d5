"""Raw CAN frames, decoded by CAN databases.

## Raw CAN

Frames, in a [trace](#can-traces) or in MDF, become signals by the databases of `--dbc`.

Each signal is a channel, and its `group` is the message's name, so equal names in several messages stay apart. If a
file has a message from several senders or buses, the group also says which: `EEC1 0xF00401`, `Wheels on CAN2`, or from
candump `Wheels on can0`. CAN FD and 29-bit ids need no option.

- A multiplexed signal has readings only in the frames that select it. Multiplexing may be nested and use ranges.
- A signal that a short frame does not reach has no reading there.
- A value table leaves the number and gives it [its text](../how-to/states.md), except for
  [codes that are no value](#codes-that-are-no-value).
- Every database applies to every bus. An id that is described in two different ways is not decoded, with a warning.
- The summary lists ids that no database describes. Without `--dbc`, a file with nothing but frames is refused.

## CAN databases

`--dbc` takes any of these, and tells them by content. A signal that cannot be decoded is named in the summary.

- **DBC.** It need not be tidy. Odd names, overlapping signals, 29-bit ids without their mark, broken comments and
  tables for signals that are gone do no harm. A malformed line that decoding needs refuses the file, with the line's
  number.
- **ARXML.** AUTOSAR 3 and 4, in one file. A signal's invalid value is NaN. Not decoded: conversions other than one
  straight line with or without texts, numbers in BCD, ones' complement or sign and magnitude, container PDUs, and
  frames with several PDUs or with one that starts after the first byte. Update bits are ignored.
- **KCD.** Labels of the type `invalid` or `error` are NaN.
- **SYM.** Versions 5 and 6. A multiplexer has the name of its first case.

A text for a range of over 16 codes is not kept; if it speaks of an error or of "not available", those codes are NaN.
Only a DBC can mark a message as J1939.

## J1939

A 29-bit message is J1939 if the DBC's `ProtocolType` or its `VFrameFormat` says so. It is then matched by parameter
group, whatever its priority and source; a proprietary group must also match in source, unless the DBC gives `0xFE`. The
codes at the top of an unsigned signal's range are NaN:

| Signal | Always NaN | NaN unless within the DBC's maximum |
|---|---|---|
| 2 or more whole bytes, or one byte with a unit | Highest byte `FE` or `FF` | Highest byte `FB` to `FD` |
| Other sizes over 8 bits | The two highest codes | |
| One byte without a unit | | `FB` to `FF` |
| 2 to 7 bits | | The two highest codes |
| One bit | | |

In the two rows of small signals a code's text in the DBC has the last word: "Error" and "Not available" are NaN, and
"Parked" is kept. Messages that J1939 or NMEA 2000 spread over several frames are not decoded, and the summary says so.

## OBD and UDS

Answers in ISO-TP are joined before they are decoded, and have the time of their first frame. One that lacks a frame is
left out and counted in a warning. The message must be multiplexed on the service: in byte 0 if the DBC describes the
answer alone, or in byte 1 or 2 if it counts the length before it. Extended addressing is not joined.
"""
