# The part of scripts/setup that finds the CUDA toolkit and fetches what it lacks from NVIDIA's wheels.
# shellcheck shell=bash disable=SC2154,SC2034

# Each part: the extra of NVIDIA's cuda-toolkit wheel that holds it, and a file that shows it is there.
toolkit_parts=(
    cudart:include/cuda.h
    nvrtc:include/nvrtc.h
    nvcc:bin/ptxas
    nvjitlink:include/nvJitLink.h
    cusparse:include/cusparse.h
    cccl:include/nv/target
)

# toolkit_file FILE FOLDER...: prints where FILE is, in NVIDIA's layout or conda's.
toolkit_file() {
    local folder path
    for folder in "${@:2}"; do
        for path in "$folder/$1" "$folder"/targets/*/"$1"; do
            [[ ! -e $path ]] || { echo "$path" && return; }
        done
    done
    return 1
}

# toolkit_release FOLDER: prints a release such as 13.0.
toolkit_release() {
    local header
    header=$(toolkit_file include/cuda.h "$1") &&
        awk '$2 == "CUDA_VERSION" { print int($3 / 1000) "." $3 % 1000 / 10; exit }' "$header"
}

installed_toolkit() {
    local folder release nvcc
    nvcc=$(realpath -e "$(command -v nvcc)" 2>/dev/null) || true
    for folder in "${GPUCHAR_CUDA-}" "${CUDA_HOME-}" "${CUDA_PATH-}" /usr/local/cuda /opt/cuda "${nvcc%/bin/nvcc}" /usr; do
        if [[ $folder ]] && release=$(toolkit_release "$folder") && ((${release%.*} >= 12)); then
            echo "$folder"
            return
        fi
    done
    return 1
}

# 13.0, unless the driver is older than that or a GPU is older than Turing, which CUDA 13 has dropped.
suitable_release() {
    local limits=(13.0)
    if have nvidia-smi; then
        mapfile -t -O 1 limits < <(
            nvidia-smi | grep -oP 'CUDA (UMD )?Version: *\K[0-9]+\.[0-9]+'
            nvidia-smi --query-gpu=compute_cap --format=csv,noheader | awk '/^[0-9]/ && $1 < 7.5 { print "12.9" }'
        )
    fi
    # There was a driver for 12.7, but no toolkit.
    printf '%s\n' "${limits[@]/#12.7/12.6}" | sort -V | head -n 1
}

# CUDA 12 has a folder per wheel and CUDA 13 one for all; both are merged into .deps/cuda.
install_wheels() {
    local wheels=$deps/wheels folder
    say "installing with pip into $deps/cuda: $*"
    rm -rf "$wheels"
    make_venv
    pip_install --target "$wheels" "$@" || return
    mkdir -p "$deps/cuda"
    for folder in "$wheels"/nvidia/*/; do
        cp -alf "$folder." "$deps/cuda"
    done
    rm -rf "$wheels"
}

nvdisasm_from_conda() {
    local client folder=$deps/conda-nvdisasm
    client=$(type -P micromamba mamba conda | head -n 1) || true
    [[ $client ]] || return 1
    say "installing with ${client##*/} from conda-forge into $deps/cuda: cuda-nvdisasm 12"
    quietly "$client" create --yes --prefix "$folder" --quiet --override-channels --channel conda-forge --no-deps \
        'cuda-nvdisasm=12.*' && install -D "$folder/bin/nvdisasm" "$deps/cuda/bin/nvdisasm" && rm -rf "$folder"
}

# CUDA 12 has no wheel of nvdisasm. A newer one reads its code, except that those after 13.0 have dropped Volta.
install_nvdisasm() {
    if [[ $1 == 12.* ]]; then
        ! { install_wheels 'nvidia-cuda-nvdisasm<13.1' || nvdisasm_from_conda; } || return 0
        say "taking the newest nvdisasm instead, which cannot read sm_70; with conda on PATH, that of CUDA 12 is taken"
    fi
    install_wheels nvidia-cuda-nvdisasm
}

install_toolkit() {
    local toolkit release part extras='' folders=()
    if [[ ! $cuda_release ]] && toolkit=$(installed_toolkit); then
        release=$(toolkit_release "$toolkit")
        folders=("$toolkit")
    else
        release=${cuda_release:-$(toolkit_release "$deps/cuda" || suitable_release)}
        ((${release%.*} >= 12)) || die "the driver supports CUDA $release, and gpuchar needs 12.0; update the driver"
    fi
    folders+=("$deps/cuda")

    # ptxas reads only the PTX of its own release and older ones, so parts fetched for another release have to go.
    [[ -f $deps/cuda/release && $(<"$deps/cuda/release") == "$release" ]] || rm -rf "$deps/cuda"
    for part in "${toolkit_parts[@]}"; do
        toolkit_file "${part#*:}" "${folders[@]}" >/dev/null || extras+=,${part%:*}
    done
    # Only capture needs CUPTI, so it is not fetched to complete a toolkit that was installed without it.
    [[ ${toolkit-} || -f $deps/cuda/include/cupti.h ]] || extras+=,cupti
    [[ ! $extras ]] || install_wheels "cuda-toolkit[${extras#,}]==$release.*"
    toolkit_file bin/nvdisasm "${folders[@]}" >/dev/null || have nvdisasm || install_nvdisasm "$release"
    [[ ! -d $deps/cuda || -f $deps/cuda/release ]] || echo "$release" >"$deps/cuda/release"
    cuda_folders=$(IFS=, && echo "${folders[*]}")
}
