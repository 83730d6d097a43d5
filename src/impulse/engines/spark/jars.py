"""Delta's jars, which its wheel lacks. `python -m impulse.engines.spark.jars` fetches them ahead of time."""

import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from impulse.errors import ImpulseError, StorageError

_FETCH_SECONDS = 300


def find_java() -> str:
    """Return the Java program that Spark will start."""
    home = os.environ.get("JAVA_HOME")
    if java := shutil.which("java", path=str(Path(home, "bin")) if home else None):
        return java
    where = f"JAVA_HOME is {home!r}, which has no bin/java" if home else "there is no `java` on the PATH"
    raise ImpulseError(f"Spark needs Java 17 or newer, and {where}. Install it, or run without Spark.")


def delta_jars() -> list[Path]:
    """Return the jars that fit the installed PySpark and delta-spark. The first call fetches them."""
    try:
        import pyspark

        spark, delta = pyspark.__version__, metadata.version("delta-spark")
    except ImportError as error:
        raise ImpulseError(
            f"Spark needs the package {error.name}. Install Impulse with its extra, as in `pip install '.[spark]'`."
        ) from None
    java = find_java()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "impulse", "jars")
    jars = {artifact: cache / f"{artifact}-{delta}.jar" for artifact in _artifacts(spark, delta)}
    for artifact, jar in jars.items():
        if not jar.is_file():
            _fetch(java, artifact, delta, jar)
    return list(jars.values())


def _artifacts(spark: str, delta: str) -> list[str]:
    """Named one by one: following Delta's dependencies would fetch hundreds of jars, most of which Spark has."""
    if delta.startswith("4.0."):
        return ["delta-spark_2.13", "delta-storage"]
    return [f"delta-spark_{'.'.join(spark.split('.')[:2])}_2.13", "delta-storage", "delta-kernel-api"]


def _fetch(java: str, artifact: str, version: str, jar: Path) -> None:
    """Ask Spark's own resolver, then Maven, which knows the mirrors and proxies in the user's settings."""
    import pyspark

    jar.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=jar.parent) as scratch:
        ivy = [java, "-cp", str(Path(pyspark.__file__).with_name("jars") / "*"), "org.apache.ivy.Main", "-cache", "."]
        ivy += ["-dependency", "io.delta", artifact, version, "-notransitive", "-confs", "master"]
        maven = [shutil.which("mvn") or "mvn", "--batch-mode", "--quiet", "dependency:get", "dependency:copy"]
        maven += [f"-Dartifact=io.delta:{artifact}:{version}", "-Dtransitive=false", "-DoutputDirectory=."]
        for command in (ivy, maven):
            if _succeeds(command, scratch) and (found := next(Path(scratch).rglob(jar.name), None)):
                found.replace(jar)  # In one step, so that no other process sees half a jar.
                return
    raise StorageError(
        f"Neither Spark's resolver nor `mvn` could fetch io.delta:{artifact}:{version} from Maven Central. "
        f"Check the network or Maven's settings, or save that jar as {jar}."
    )


def _succeeds(command: list[str], folder: str) -> bool:
    try:
        subprocess.run(command, cwd=folder, capture_output=True, timeout=_FETCH_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return True


if __name__ == "__main__":
    try:
        print(*delta_jars(), sep="\n")
    except ImpulseError as problem:
        sys.exit(str(problem))
