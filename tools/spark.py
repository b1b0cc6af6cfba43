"""Sets up a Spark on loopback for the tests and the benchmark, and prints its environment variables as JSON.

Usage: spark.py FOLDER

Spark and Delta Lake are installed outside the checkout, unless they are there. FOLDER gets the settings and the logs.
A session that starts with those variables has two executors, each a process of its own.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from cache import cache_folder, fill_once, fingerprint
from pypi import PINS, pip
from toolchain import conda_install

_SETTINGS = {
    "spark.master": "local-cluster[2,1,2048]",
    "spark.executor.memory": "2g",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": "1",
    # Else an application ends once it has lost ten executors.
    "spark.deploy.maxExecutorRetries": "-1",
}
_MAVEN = """<ivysettings>
  <settings defaultResolver="maven"/>
  <resolvers><ibiblio name="maven" m2compatible="true"/></resolvers>
</ivysettings>"""


def provide_java() -> Path:
    """Gives its home. The machine's own is taken if it is new enough."""
    if java := shutil.which("java"):
        about = subprocess.run([java, "-XshowSettings:properties", "-version"], capture_output=True, text=True).stderr
        properties = dict(re.findall(r"(java\.[\w.]+) = (.*)", about))
        if float(properties.get("java.specification.version", 0)) >= 17:
            return Path(properties["java.home"])
    pins = PINS / "java.txt"
    key = fingerprint([pins])
    return fill_once(cache_folder() / f"java-{key}", key, lambda prefix: conda_install(pins, prefix)) / "lib/jvm"


def _install(folder: Path, java: Path) -> None:
    print(f"Installing Spark into {folder}", file=sys.stderr)
    pins = PINS / "spark.txt"
    pip(Path(sys.prefix), "install", pins, "--target", folder / "python", "--no-compile", "--no-cache-dir")
    versions = dict(re.findall(r"^(.+)==(.+)$", pins.read_text(), re.MULTILINE))
    delta = ["io.delta", f"delta-spark_{versions['pyspark'].rpartition('.')[0]}_2.13", versions["delta-spark"]]
    (ivy,) = folder.glob("python/pyspark/jars/ivy-*.jar")
    (folder / "ivy.xml").write_text(_MAVEN)
    options = ["-settings", "ivy.xml", "-cache", "ivy", "-confs", "default", "-error", "-dependency", *delta]
    retrieve = ["-retrieve", "jars/[organisation]-[artifact].[ext]"]
    subprocess.run(
        [java / "bin/java", "-jar", ivy, *options, *retrieve], cwd=folder, stdout=subprocess.DEVNULL, check=True
    )
    shutil.rmtree(folder / "ivy")


def _make_home(home: Path, installed: Path) -> None:
    spark = installed / "python/pyspark"
    for name in ("jars", "conf"):
        (home / name).mkdir(parents=True)
    for name in ("bin", "python"):
        (home / name).symlink_to(spark / name)
    # Spark has its own versions of what else Delta Lake needs.
    for jar in [*spark.glob("jars/*.jar"), *installed.glob("jars/io.delta-*"), *installed.glob("jars/io.unity*")]:
        (home / "jars" / jar.name).symlink_to(jar)
    settings = _SETTINGS | {"spark.local.dir": str(home / "tmp"), "spark.sql.warehouse.dir": str(home / "warehouse")}
    (home / "conf/spark-defaults.conf").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))


if __name__ == "__main__":
    home, java_home, key = Path(sys.argv[1]).resolve(), provide_java(), fingerprint([PINS / "spark.txt"])
    installed = fill_once(cache_folder() / f"spark-{key}", key, lambda folder: _install(folder, java_home))
    _make_home(home, installed)
    variables = {
        "JAVA_HOME": java_home,
        "SPARK_HOME": home,
        "SPARK_CONF_DIR": home / "conf",
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": installed / "python",
    }
    print(json.dumps({name: str(value) for name, value in variables.items()}))
