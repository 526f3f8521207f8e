# shellcheck shell=bash
# Source this to get a throwaway PostgreSQL on loopback, named by MBW_TEST_POSTGRES.
# It sets the shell's EXIT trap, which stops the server and deletes its files.

postgres_programs() {
    find /usr/lib/postgresql -path '*/bin/initdb' -printf '%h\n' 2>/dev/null | sort -V | tail -n 1
}

install_postgres() {
    local sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq &&
        "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends postgresql
}

# The server refuses to run as root.
as_postgres_owner() {
    if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

# Stopping and restarting are immediate, like a crash.
control_postgres() {
    as_postgres_owner "$postgres_bin/pg_ctl" -D "$postgres_folder/data" -l "$postgres_folder/log" \
        -s -w -m immediate "$@"
}

stop_postgres() {
    control_postgres stop || true
    rm -rf "$postgres_folder"
}

start_postgres() {
    [ -n "$(postgres_programs)" ] || install_postgres || return
    postgres_bin=$(postgres_programs)
    postgres_folder=$(mktemp -d /tmp/mbw-postgres.XXXXXX)
    trap stop_postgres EXIT

    local password port
    password=$(python3 -c 'import secrets; print(secrets.token_hex(12))')
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    echo "$password" >"$postgres_folder/password"
    [ "$(id -u)" != 0 ] || chown -R postgres "$postgres_folder"

    as_postgres_owner "$postgres_bin/initdb" -D "$postgres_folder/data" -U mbw -E UTF8 --no-locale \
        --no-sync -A scram-sha-256 --pwfile "$postgres_folder/password" >/dev/null || return
    control_postgres start -o "-h 127.0.0.1 -p $port -k '' -c fsync=${POSTGRES_FSYNC:-off}" || return
    export MBW_TEST_POSTGRES="postgresql://mbw:$password@127.0.0.1:$port/postgres"
}

[ -n "${MBW_TEST_POSTGRES:-}" ] || start_postgres
