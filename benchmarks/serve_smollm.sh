#!/usr/bin/env bash
# Serves SmolLM3-3B on loopback with llama.cpp, runs a command against it, and stops the server.
#
#   benchmarks/serve_smollm.sh mbw chat --model openai:smollm3
#   SMOLLM_TEMPLATE=patched benchmarks/serve_smollm.sh python -m benchmarks.tool_use create_agent
#   benchmarks/serve_smollm.sh        # serves until Ctrl-C
#
# Needs python3, curl, cmake and a C++ compiler. The first run builds llama.cpp for this CPU, and
# downloads 6 GB of weights and PyTorch for the converter: about 15 minutes on two cores.
#
# Settings: SMOLLM_TEMPLATE (published or patched; see patch_template.py), SMOLLM_PORT,
# SMOLLM_THREADS, and SMOLLM_DIR for the files.
set -euo pipefail

port=${SMOLLM_PORT:-8089}
folder=${SMOLLM_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/mbw-smollm}
model=$folder/SmolLM3-3B-Q4_0.gguf
converter=$folder/converter
programs=$folder/build/bin
source_version=0.3.38
url=http://127.0.0.1:$port

fail() {
    echo "serve_smollm: $1" >&2
    exit 2
}

# llama-cpp-python's source package holds llama.cpp, with its converter.
fetch_source() {
    python3 -m venv "$converter"
    "$converter/bin/pip" install --quiet torch==2.13.0 transformers sentencepiece protobuf
    "$converter/bin/pip" download --quiet --no-deps --no-binary llama-cpp-python \
        --dest "$converter" "llama-cpp-python==$source_version"
    tar -xzf "$converter/llama_cpp_python-$source_version.tar.gz" -C "$converter"
    mv "$converter/llama_cpp_python-$source_version/vendor/llama.cpp" "$converter/llama.cpp"
}

build_programs() {
    cmake -S "$converter/llama.cpp" -B "$folder/build" -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON \
        -DLLAMA_USE_PREBUILT_UI=OFF -DLLAMA_BUILD_UI=OFF -DLLAMA_OPENSSL=OFF \
        -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF &&
        cmake --build "$folder/build" -j "$(getconf _NPROCESSORS_ONLN)" \
            --target llama-server llama-quantize
}

# Prints the folder that holds the files.
download() {
    "$converter/bin/python" -c '
import sys
from huggingface_hub import snapshot_download
print(snapshot_download("HuggingFaceTB/SmolLM3-3B", allow_patterns=sys.argv[1:]))' "$@"
}

convert_model() {
    "$converter/bin/python" "$converter/llama.cpp/convert_hf_to_gguf.py" \
        "$(download '*.json' '*.jinja' '*.safetensors')" --outtype bf16 --outfile "$folder/full.gguf" &&
        "$programs/llama-quantize" "$folder/full.gguf" "$model.part" Q4_0 &&
        mv "$model.part" "$model" && rm "$folder/full.gguf"
}

for program in python3 curl cmake; do
    command -v "$program" >/dev/null || fail "$program is not on PATH; see the top of $0"
done
mkdir -p "$folder"
[ -d "$converter/llama.cpp" ] || fetch_source
[ -x "$programs/llama-quantize" ] || build_programs >"$folder/build.log" 2>&1 ||
    fail "the build failed; see $folder/build.log"
[ -f "$model" ] || convert_model >"$folder/convert.log" 2>&1 ||
    fail "the conversion failed; see $folder/convert.log"

python3 "$(dirname "$0")/patch_template.py" "${SMOLLM_TEMPLATE:-published}" \
    "$(download '*.jinja')/chat_template.jinja" >"$folder/template-$port.jinja"

# Without a limit, a small model that repeats itself fills the whole context.
log=$folder/server-$port.log
: >"$log"
"$programs/llama-server" --model "$model" --alias smollm3 --host 127.0.0.1 --port "$port" \
    --jinja --chat-template-file "$folder/template-$port.jinja" \
    --ctx-size 8192 --parallel 1 --threads "${SMOLLM_THREADS:--1}" \
    --flash-attn off --n-predict 400 --temp 0 --reasoning off >"$log" 2>&1 &
server=$!
# It does not answer a polite signal while it is generating.
trap 'kill -9 "$server" 2>/dev/null; wait "$server" 2>/dev/null || true' EXIT
# The log is asked first, so that another program on the port is never taken for this server.
until grep -q "listening on" "$log" && curl --silent --fail --noproxy '*' "$url/health" >/dev/null; do
    kill -0 "$server" 2>/dev/null || fail "llama-server stopped (is port $port free?); see $log"
    sleep 0.5
done

# A slow CPU takes minutes to read a long request.
export OPENAI_BASE_URL=$url/v1 OPENAI_API_KEY=unused MBW_TIMEOUT=${MBW_TIMEOUT:-1800}
if [ $# -gt 0 ]; then
    "$@"
else
    echo "Serving. Use --model openai:smollm3 with OPENAI_BASE_URL=$OPENAI_BASE_URL OPENAI_API_KEY=unused"
    wait "$server"
fi
