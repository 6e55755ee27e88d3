#!/usr/bin/env bash
# Runs Apache HBase 2.6.4 on loopback, from its Maven artifacts. Needs Java 17 and Maven.
#
#   hbase.sh start DIR [SERVERS]   ZooKeeper, a master and 1 or 2 region servers, on free ports.
#                               Prints the master's HOST:PORT once it answers.
#                               Data, logs and *.pid files are in DIR.
#                               $HBASE_OPTS holds more options for their JVMs.
#   hbase.sh revive DIR NAME    starts server or server2, on its own port, unless it is running
#   hbase.sh stop DIR
#   hbase.sh java ARGUMENT...   java, with HBase's client and $CLASSPATH on the class path
#   hbase.sh classpath
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
jars=${XDG_CACHE_HOME:-$HOME/.cache}/hbase-2.6.4
java_flags=(-Djava.net.preferIPv4Stack=true "-Dlog4j.configuration=file:$here/log4j.properties"
    -Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true)
for package in java.{nio,io,lang,lang.reflect,util,util.concurrent} sun.nio.ch jdk.internal.{misc,ref}; do
    java_flags+=(--add-opens "java.base/$package=ALL-UNNAMED")
done

fetch_jars() {
    [[ ! -e $jars/complete ]] || return 0
    echo "Fetching HBase's jars into $jars" >&2
    mkdir -p "$jars"
    cp "$here/pom.xml" "$jars"
    mvn -B -q -f "$jars/pom.xml" dependency:copy-dependencies -DoutputDirectory=. >&2
    touch "$jars/complete"
}

# Four ports that nothing uses. They lie below those that the kernel hands out, so that no
# other test's connection takes one while Java starts.
free_ports() {
    python3 -I -c '
import random, socket
found = []
for port in random.sample(range(20000, 32000), 1000):
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            continue
    found.append(port)
    if len(found) == 4:
        break
print(*found)'
}

write_site() {
    local setting
    echo '<configuration>'
    for setting; do
        echo "<property><name>${setting%%=*}</name><value>${setting#*=}</value></property>"
    done
    echo '</configuration>'
}

# launch NAME CLASS ARGUMENT...
launch() {
    local options
    read -ra options <<<"${HBASE_OPTS:-}"
    : >"$dir/$1.log"
    # It keeps none of the caller's descriptors: bats waits for whoever holds its pipes.
    setsid python3 -I -S -c 'import os, sys; os.closerange(3, 1024); os.execvp("java", sys.argv[1:])' \
        java "${java_flags[@]}" "${options[@]}" -Xmx4g -Dlog.level=INFO -cp "$dir:$jars/*" "${@:2}" \
        >"$dir/$1.log" 2>&1 </dev/null &
    echo $! >"$dir/$1.pid"
}

is_running() {
    [[ -e $dir/$1.pid ]] || return
    grep -qsF "$dir" "/proc/$(<"$dir/$1.pid")/cmdline"
}

launch_server() {
    launch "$1" org.apache.hadoop.hbase.regionserver.HRegionServer \
        "-Dhbase.regionserver.port=$(<"$dir/$1.port")" start
}

# start MASTER_PORT SERVER_PORT ZOOKEEPER_PORT SECOND_SERVER_PORT
start() {
    local deadline=$((SECONDS + 300))
    write_site "hbase.rootdir=file://$dir/data" "hbase.tmp.dir=$dir/tmp" hbase.cluster.distributed=true \
        hbase.zookeeper.quorum=127.0.0.1 "hbase.zookeeper.property.clientPort=$3" \
        "hbase.master.port=$1" hbase.{procedure.remote.dispatcher.delay,assignment.dispatch.wait}.msec=5 \
        hbase.master.hostname=localhost hbase.unsafe.regionserver.hostname=localhost \
        hbase.{master,regionserver}.ipc.address=127.0.0.1 hbase.{master,regionserver}.info.port=-1 \
        hbase.unsafe.stream.capability.enforce=false hbase.wal.provider=filesystem \
        fs.file.impl=org.apache.hadoop.fs.RawLocalFileSystem \
        hbase.master.wait.on.regionservers.{mintostart,maxtostart}="$servers" zookeeper.session.timeout=20000 \
        hbase.regionserver.msginterval=300 >"$dir/hbase-site.xml"
    printf '%s\n' "dataDir=$dir/zookeeper" "clientPort=$3" clientPortAddress=127.0.0.1 \
        admin.enableServer=false >"$dir/zoo.cfg"
    launch zookeeper org.apache.zookeeper.server.ZooKeeperServerMain "$dir/zoo.cfg"
    launch master org.apache.hadoop.hbase.master.HMaster start
    echo "$2" >"$dir/server.port"
    echo "$4" >"$dir/server2.port"
    launch_server server
    if ((servers > 1)); then
        launch_server server2
    fi
    until grep -q 'Master has completed initialization' "$dir/master.log"; do
        sleep 0.2
        if ((SECONDS > deadline)) || ! is_running master || ! is_running server; then
            tail -n 20 "$dir"/*.log >&2
            echo "HBase did not start: see the logs in $dir" >&2
            stop
            return 1
        fi
    done
    echo "localhost:$1"
}

stop() {
    local name
    for name in server server2 master zookeeper; do
        [[ -e $dir/$name.pid ]] || continue
        if is_running "$name"; then
            kill -KILL "$(<"$dir/$name.pid")"
        fi
        while is_running "$name"; do
            sleep 0.05
        done
        rm "$dir/$name.pid"
    done
}

case ${1:-} in
start)
    fetch_jars
    mkdir -p "$2"
    dir=$(readlink -f "$2")
    servers=${3:-1}
    read -ra ports < <(free_ports)
    start "${ports[@]}"
    ;;
revive)
    dir=$(readlink -f "$2")
    is_running "$3" || launch_server "$3"
    ;;
stop)
    dir=$(readlink -m "$2")
    stop
    ;;
java)
    fetch_jars
    exec java "${java_flags[@]}" -cp "${CLASSPATH:+$CLASSPATH:}$jars/*" "${@:2}"
    ;;
classpath)
    fetch_jars
    echo "$jars/*"
    ;;
*)
    sed -n '2,11s/^# \?//p' "$0" >&2
    exit 2
    ;;
esac
