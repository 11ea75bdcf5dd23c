#!/usr/bin/env bash
# Makes the certificates in this folder, which guard nothing. It needs OpenSSL 3.0, as later ones make no X.509 v1.
set -euo pipefail
out=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

touch index
cat >settings <<'END'
[ca]
default_ca = own
[own]
database = index
new_certs_dir = .
serial = serial
default_md = sha256
policy = names
[names]
commonName = supplied
[authority]
basicConstraints = critical,CA:TRUE
[server]
subjectAltName = IP:127.0.0.1,IP:0.0.0.0,DNS:localhost,DNS:cluster.test
[self-signed]
basicConstraints = critical,CA:TRUE
subjectAltName = IP:127.0.0.1
[client]
extendedKeyUsage = clientAuth
END

# sign NAME KEY LAST_YEAR OPTION...
sign() {
  openssl req -new -key "$2" -subj "/CN=$1" -out request
  openssl ca -batch -notext -rand_serial -config settings -in request -out "$out/$1.crt" \
    -startdate 20200101000000Z -enddate "${3}1231000000Z" "${@:4}"
}

openssl ecparam -name prime256v1 -genkey -out ca.key
openssl ecparam -name prime256v1 -genkey -out "$out/server.key"
openssl ecparam -name prime256v1 -genkey -out "$out/alice.key"
openssl genrsa -traditional -out "$out/version-1.key" 2048
by_ca=(-cert "$out/ca.crt" -keyfile ca.key)

sign ca ca.key 2120 -selfsign -keyfile ca.key -extensions authority
sign server "$out/server.key" 2120 "${by_ca[@]}" -extensions server
sign self-signed "$out/server.key" 2120 -selfsign -keyfile "$out/server.key" -extensions self-signed
sign expired "$out/server.key" 2020 -selfsign -keyfile "$out/server.key" -extensions self-signed
sign alice "$out/alice.key" 2120 "${by_ca[@]}" -extensions client
sign version-1 "$out/version-1.key" 2120 "${by_ca[@]}"
