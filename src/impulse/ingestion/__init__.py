"""From log files to silver tables. Names are imported on first use, so that `impulse --help` stays quick.

## Which files are read

Each file becomes one container, unless you [join them](#one-container-from-many-files). A file's content tells its
format, and no file is ever changed. Folders are searched at any depth. In them, hidden files, CAN databases (`.dbc`,
`.arxml`, `.kcd`, `.sym`), `.toml` and `.tdms_index` files and Delta tables are passed over.

MDF needs the extra `mdf`, also with raw CAN in it. CAN traces need `can`, TDMS needs `tdms`, and HDF5 and MATLAB's
version 7.3 need `matlab`.

## Ingesting again

Without `--replace`, an ingest only adds: it never shortens, moves, retags or deletes a container, and stores no
recording twice. Options and tags apply to new files only. What happens to a file depends on what is stored:

- **It is stored, under any name.** It is skipped, and the summary counts those that were stored with other options or
  tags. `--replace` reads those again.
- **It has the same content, with no date in it and another date in its name.** It is a new container.
- **It begins with all of a stored file, under any name**, as when it has grown or was rotated. It replaces that
  container, with the stored options and tags.
- **It is the beginning of a stored file**, like a copy that broke off. It is skipped, with a warning. With `--replace`
  and the same name, it replaces the container.
- **It has other content under a known path or name**, and is dated clear of the stored file or has another value for
  one of its tags. It is a new container, also with `--replace`.
- **It has other content under a known path otherwise, or under a known name with an overlapping date.** It is refused.
  `--keep-both` makes it a new container, and `--replace` replaces the stored one.
- **It has other content under a known name in another folder, and no date.** It is a new container. `--replace`
  replaces the stored one, if only one has that name.
- **It was removed** with `impulse remove`. It is skipped and counted, also if it has grown. With `--replace` it is a
  new container.
- **It was stored by a release that read files differently.** It is read again, with its stored options and tags.

`--replace` reads a file with the options of this command alone, so repeat those that still apply. The tags that you
give are set, and a container's other tags stay. A changed file never replaces a container whose own file is in the same
ingest.

The summary names each replaced container, and why. It keeps its id, and no id is ever given to another recording.

If a file is refused when it is read again, its container stays as it was. Ingest once more with the option that the
message names: it is added to the stored ones. A CAN database is found by its content, where it was or among `--dbc`.

A copy that broke off is compared with the stored file, if that is still at its path. Otherwise only its first 94% or so
can be compared, or its whole lines if it is short. A frame is recognised only if it is equal.

## Tags

A tag is a row in `container_tags` and a column of `container_metrics`, so it can filter a report or be one of its
dimensions. A key has letters, digits, `_` and `-`. Of these sources, the first that has a key gives its value:

1. `--tag KEY=VALUE`.
2. `--tags-from SHEET`, with a tag for each column of a CSV file or workbook. Its column `file` names each log, with any
   of its folders, and with or without the suffix. A new log with no row gets a warning.
3. `--name-pattern`, from parts of the name.
4. The file's header: MDF's author, department, project and subject, a TDMS file's properties, and title lines such as
   `Test ID: 7`.

A heading or a title such as `Test ID` gives the key `test_id`.

In a pattern, `{key}` takes a part of the name and `*` passes over one, each as short as possible. The suffix is
optional. With `/`, the pattern also covers folders: `{vehicle}/*`. A regular expression with `(?P<key>...)` groups
works too. A new file whose name does not fit is refused.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
