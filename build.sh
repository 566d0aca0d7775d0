#!/usr/bin/env bash
# Every target installs what it needs first, so each works alone in a fresh clone.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
    cat <<'USAGE'
Usage: ./build.sh TARGET

  install        create .venv, with .venv/bin/tpp
  demo           generate a network, and predict its links on both engines, in out/demo
  test           lint, type-check and test; further arguments go to pytest
  test-cluster   the slow tests: clusters, YARN, kills, stores, Spark 3.5, Connect, installs
  dist           build the wheel and what spark-submit ships, in dist/
  lock           pin the dependencies of setup.cfg in requirements.lock (needs uv)
USAGE
}

fail() {
    echo "$*" >&2
    exit 1
}

find_python() {
    for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11; do
        if "$python" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    fail "Python 3.11 or later with venv is needed (on Debian: apt-get install python3-venv)." \
        "If it is not on PATH, name it in PYTHON."
}

# Prints the home of the first Java that Spark supports.
find_java() {
    for java in "${JAVA_HOME:+$JAVA_HOME/bin/}java" java .venv/java/lib/jvm/bin/java /usr/lib/jvm/*/bin/java; do
        settings=$("$java" -XshowSettings:properties -version 2>&1) || continue
        if grep -Eq 'java.specification.version = (17|21)$' <<<"$settings"; then
            sed -n 's/^ *java.home = //p' <<<"$settings"
            return
        fi
    done
    return 1
}

conda_forge() {
    conda=$(type -P micromamba mamba conda | head -n 1) || true
    [[ -n $conda ]] && "$conda" create -y -q --override-channels -c conda-forge -p "$PWD/$1" "$2"
}

install_java() {
    echo "Installing Java, which Spark runs on"
    conda_forge .venv/java "openjdk=17" && return
    if type -P apt-get >/dev/null; then
        command="apt-get update && { apt-get install -y openjdk-17-jre-headless ||"
        command+=" apt-get install -y openjdk-21-jre-headless; }"
    elif type -P dnf >/dev/null; then
        command="dnf install -y java-21-openjdk-headless"
    else
        fail "Java 17 or 21 is needed. Install it and name it in JAVA_HOME." \
            "On macOS: brew install --cask temurin@21"
    fi
    [[ $EUID == 0 ]] || fail "Java 17 or 21 is needed. Install it with: sudo sh -c '$command'"
    sh -c "$command"
}

install() {
    wanted=$({ pwd && cat setup.cfg requirements.lock; } | cksum)
    if [[ $(cat .venv/installed 2>/dev/null) != "$wanted" ]]; then
        echo "Installing into .venv; the first time takes a few minutes"
        python=$(find_python)
        [[ -x .venv/bin/pip ]] || "$python" -m venv .venv
        .venv/bin/python -m pip install -q -c requirements.lock -e '.[connect,dev,study]'
        echo "$wanted" >.venv/installed
    fi
    find_java >/dev/null || install_java
    JAVA_HOME=$(find_java) || fail "Java was installed but does not run. Name one in JAVA_HOME."
    export JAVA_HOME
    # Spark's scripts read this file, so .venv/bin/tpp finds the same Java without build.sh.
    spark_conf=$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/pyspark/conf
    mkdir -p "$spark_conf"
    printf 'export JAVA_HOME=%q\n' "$JAVA_HOME" >"$spark_conf/spark-env.sh"
    export PATH="$PWD/.venv/bin:$PATH"
}

demo() {
    show() {
        printf '\n$ tpp %s\n' "$*"
        tpp "$@"
    }
    events=out/demo/events.csv options=(--config conf/demo.toml --overwrite)
    show generate --out $events "${options[@]}"
    show predict links $events --out out/demo/in-process "${options[@]}"
    show score out/demo/in-process/model.json $events --out out/demo/spark --engine spark "${options[@]}"
    cmp out/demo/{in-process,spark}/links.csv
    printf '\nBoth engines wrote the same rows. The report is out/demo/in-process/report.html.\n'
}

check() {
    ruff check .
    ruff format --check .
    mypy
    lint-imports
    pytest -n 2 --dist loadgroup "$@"
}

dist() {
    rm -rf build dist
    pip wheel -q --no-deps --wheel-dir dist .
    wheel=$(echo dist/*.whl)
    cp "$wheel" dist/tpp_spark.zip # A pure wheel is a zip that Python can import from.
    cp -r jobs conf dist/
    python -m venv build/environment
    build/environment/bin/python -m pip install -q -c requirements.lock "$wheel"
    # spark-submit brings the cluster's own PySpark.
    build/environment/bin/python -m pip uninstall -q -y pyspark py4j pip
    tar -C build/environment -cf - . | gzip -1 >dist/environment.tar.gz
    rm -rf build
    ls dist
}

test_cluster() {
    for package in seaweedfs python=3.12 python=3.13 openjdk=21; do
        [[ -d .venv/tools/${package/=/} ]] || conda_forge ".venv/tools/${package/=/}" $package ||
            fail "These tests install $package from conda-forge: put micromamba on PATH."
    done
    [[ -d .venv/tools/azurite ]] || npm install --silent --prefix .venv/tools/azurite azurite
    dist
    pytest tests/cluster "$@"
}

lock() {
    uv pip compile -q setup.cfg --all-extras --universal --python-version 3.11 \
        --no-annotate --custom-compile-command "./build.sh lock" -o requirements.lock "$@"
}

case "${1:-}" in
install) install ;;
demo | dist) install; "$1" ;;
test) install; check "${@:2}" ;;
test-cluster) install; test_cluster "${@:2}" ;;
lock) lock "${@:2}" ;;
-h | --help) usage ;;
*) usage >&2; exit 2 ;;
esac
