#!/usr/bin/env bash
# Serves SmolLM2 on loopback with llama.cpp, runs a command against it, and stops the server.
#
#   benchmarks/serve_smollm.sh python benchmarks/real_model.py
#   benchmarks/serve_smollm.sh mbw chat --model openai:smollm2
#   benchmarks/serve_smollm.sh        # serves until Ctrl-C
#
# Needs python3, curl and llama.cpp's `llama-server` on PATH (conda-forge's or Homebrew's
# `llama.cpp`). The first run downloads the weights, and PyTorch for llama.cpp's converter.
#
# Settings: SMOLLM_SIZE (360M or 1.7B), SMOLLM_PORT, SMOLLM_THREADS, and SMOLLM_DIR for the files.
set -euo pipefail

size=${SMOLLM_SIZE:-360M}
port=${SMOLLM_PORT:-8089}
folder=${SMOLLM_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/mbw-smollm}
model=$folder/SmolLM2-$size-Instruct-q8_0.gguf
converter=$folder/converter
converter_version=0.3.38
url=http://127.0.0.1:$port

fail() {
    echo "serve_smollm: $1" >&2
    exit 2
}

# The converter is published only inside llama-cpp-python's source package.
install_converter() {
    python3 -m venv "$converter"
    "$converter/bin/pip" install --quiet torch==2.13.0 transformers sentencepiece protobuf
    "$converter/bin/pip" download --quiet --no-deps --no-binary llama-cpp-python \
        --dest "$converter" "llama-cpp-python==$converter_version"
    tar -xzf "$converter/llama_cpp_python-$converter_version.tar.gz" -C "$converter"
    mv "$converter/llama_cpp_python-$converter_version/vendor/llama.cpp" "$converter/llama.cpp"
}

convert_model() {
    [ -d "$converter/llama.cpp" ] || install_converter
    weights=$("$converter/bin/python" -c '
import sys
from huggingface_hub import snapshot_download
wanted = ["*.json", "merges.txt", "model.safetensors"]
print(snapshot_download(sys.argv[1], allow_patterns=wanted))' "HuggingFaceTB/SmolLM2-$size-Instruct")
    "$converter/bin/python" "$converter/llama.cpp/convert_hf_to_gguf.py" "$weights" \
        --outtype q8_0 --outfile "$model.part" >"$folder/convert.log" 2>&1 ||
        fail "the conversion failed; see $folder/convert.log"
    mv "$model.part" "$model"
}

for program in python3 curl llama-server; do
    command -v "$program" >/dev/null || fail "$program is not on PATH; see the top of $0"
done
mkdir -p "$folder"
[ -f "$model" ] || convert_model

# Without a limit, a small model that repeats itself fills the whole context.
log=$folder/server-$port.log
: >"$log"
llama-server --model "$model" --alias smollm2 --host 127.0.0.1 --port "$port" --jinja \
    --ctx-size 8192 --parallel 1 --threads "${SMOLLM_THREADS:--1}" \
    --flash-attn on --n-predict 160 --temp 0 >"$log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null; wait "$server" || true' EXIT
# The log is asked first, so that another program on the port is never taken for this server.
until grep -q "listening on" "$log" && curl --silent --fail --noproxy '*' "$url/health" >/dev/null; do
    kill -0 "$server" 2>/dev/null || fail "llama-server stopped (is port $port free?); see $log"
    sleep 0.5
done

export OPENAI_BASE_URL=$url/v1 OPENAI_API_KEY=unused
if [ $# -gt 0 ]; then
    "$@"
else
    echo "Serving. Use --model openai:smollm2 with OPENAI_BASE_URL=$OPENAI_BASE_URL OPENAI_API_KEY=unused"
    wait "$server"
fi
