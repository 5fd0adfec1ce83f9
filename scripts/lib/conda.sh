# The part of scripts/setup that fills a prefix from conda-forge, for machines without root.
# shellcheck shell=bash disable=SC2154

conda_packages=(
    gcc gxx meson ninja pkg-config suitesparse libarchive zlib cmocka jq cmake
    cuda-nvrtc-dev cuda-cudart-dev cuda-cudart-static cuda-nvcc-impl cuda-cccl cuda-nvdisasm
    libnvjitlink-dev libcusparse-dev
    'python>=3.10' pandas matplotlib-base jinja2 pytest pytest-xdist jsonschema
)

conda_install() {
    local client action=install
    client=$(type -P micromamba mamba conda | head -n 1) || true
    [[ $client ]] || die "--prefix needs micromamba, mamba or conda on PATH; micromamba is one file and needs no root"
    [[ -d $prefix/conda-meta ]] || action=create
    say "installing with ${client##*/} from conda-forge into $prefix: $*"
    quietly "$client" "$action" --yes --prefix "$prefix" --quiet --override-channels --channel conda-forge "$@"
}

build_cjson() {
    say "building cJSON from $cjson_source"
    mkdir -p "$prefix/include/cjson" "$prefix/lib/pkgconfig"
    cp "$cjson_source/cJSON.h" "$prefix/include/cjson/"
    cc -O2 -fPIC -shared -Wl,-soname,libcjson.so -o "$prefix/lib/libcjson.so" "$cjson_source/cJSON.c" -lm
    cat >"$prefix/lib/pkgconfig/libcjson.pc" <<END
Name: libcjson
Description: cJSON
Version: $(awk '/^#define CJSON_VERSION_/ { print $3 }' "$cjson_source/cJSON.h" | paste -sd.)
Libs: -L$prefix/lib -lcjson
Cflags: -I$prefix/include -I$prefix/include/cjson
END
}

# Everything is fetched at once, whatever the purpose, since the next command may run on a node with no network.
install_from_conda() {
    local stamp=$prefix/conda-meta/gpuchar-packages packages
    packages=("cuda-version=${cuda_release:-$(toolkit_release "$prefix" || suitable_release)}" "${conda_packages[@]}")
    if [[ ! -f $stamp || $(<"$stamp") != "${packages[*]}" ]]; then
        conda_install "${packages[@]}"
        echo "${packages[*]}" >"$stamp"
    fi
    if [[ $cjson_source ]]; then
        build_cjson
    elif [[ ! -f $prefix/lib/pkgconfig/libcjson.pc ]]; then
        conda_install cjson || die "cJSON could not be installed; unpack a release of it and run this again with --cjson DIR"
    fi
}
