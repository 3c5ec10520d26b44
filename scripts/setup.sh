#!/usr/bin/env bash
# Installs what the named jobs lack: setup.sh build|plot|python|test|lint|package...
#
# System packages come from apt-get or dnf, as root or through a sudo that needs no password.
# Tools that PyPI has go into $TOOLS, which needs no root. Nothing prompts, every download has a
# time limit, and no driver or toolkit is touched. Only a missing build tool is an error.
set -uo pipefail
exec </dev/null >&2

TOOLS=${TOOLS:-$PWD/build-tools}
PATH=$TOOLS/bin:$PATH
download_s=${SETUP_TIMEOUT:-300}
index_s=$((download_s < 60 ? download_s : 60))

# job, need, apt-get package, dnf package, PyPI package, what goes without it
needs='
build   cc           gcc           gcc               -                     -
build   c++          g++           gcc-c++           -                     -
build   cmake        cmake         cmake             cmake>=3.22,<5        -
plot    gnuplot      gnuplot-nox   gnuplot-minimal   -                     plots
python  python3      python3       python3           -                     everything that is in Python
test    python3      python3       python3           -                     the tests that are in Python
test    cmocka       libcmocka-dev libcmocka-devel   -                     the unit tests
test    rsvg-convert librsvg2-bin  librsvg2-tools    -                     the test that renders each plot
test    zsh          zsh           zsh               -                     the zsh completion test
test    shellcheck   shellcheck    ShellCheck        -                     the bash completion check
test    man          man-db        man-db            -                     the man page test
test    cuobjdump    -             -                 nvidia-cuda-cuobjdump the disassembly check
test    nvdisasm     -             -                 nvidia-cuda-nvdisasm  the disassembly check
lint    clang-format clang-format  clang-tools-extra -                     its check
lint    clang-tidy   clang-tidy    clang-tools-extra -                     its check
lint    shellcheck   shellcheck    ShellCheck        -                     its check
lint    ruff         -             -                 ruff==0.17.8          its check
lint    mypy         -             -                 mypy==2.5.0           its check
package file         file          file              -                     the .deb
package dpkg-shlibdeps dpkg-dev    -                 -                     the .deb'

on_path() { command -v "$1" >/dev/null; }

has() {
    case $1 in
    cmake) cmake --version 2>/dev/null | grep -Eq 'version (3\.(2[2-9]|[3-9][0-9])|[4-9])' ;;
    cmocka) echo '#include <cmocka.h>' | "${CC:-cc}" -E - &>/dev/null ;;
    cc) on_path "${CC:-cc}" ;;
    c++) on_path "${CXX:-c++}" ;;
    cuobjdump | nvdisasm) on_path "$1" || [[ -x ${CUDA_HOME:-/usr/local/cuda}/bin/$1 ]] ;;
    *) on_path "$1" ;;
    esac
}

# Only downloads are timed: a package manager that is killed while it unpacks leaves a mess.
install_system() {
    local root=()
    ((EUID == 0)) || root=(sudo -n)
    "${root[@]}" true 2>/dev/null || return
    echo "setup: installing $*"
    if on_path apt-get; then
        local apt=(env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -qq
            --no-install-recommends --no-remove -o Acquire::Retries=1 -o Acquire::http::Timeout=15
            -o DPkg::Lock::Timeout=30 -o DPkg::Options::=--force-confold)
        "${root[@]}" timeout -k 5 "$index_s" "${apt[@]}" update
        "${root[@]}" timeout -k 5 "$download_s" "${apt[@]}" install --download-only "$@" &&
            "${root[@]}" "${apt[@]}" install --no-download "$@" >/dev/null
    else
        local dnf=(dnf -qy --setopt=strict=0 --setopt=exit_on_lock=1 --setopt=install_weak_deps=0)
        "${root[@]}" timeout -k 5 "$download_s" "${dnf[@]}" install --downloadonly "$@" &&
            "${root[@]}" "${dnf[@]}" install --cacheonly "$@"
    fi
}

make_venv() {
    [[ -x $TOOLS/venv/bin/pip ]] || python3 -m venv --clear "$TOOLS/venv" &>/dev/null
}

install_pypi() {
    on_path python3 || return
    make_venv || { on_path apt-get && install_system python3-venv && make_venv; } || return
    echo "setup: installing $* into $TOOLS"
    timeout -k 5 "$download_s" "$TOOLS/venv/bin/pip" install --quiet --no-input --retries 1 \
        --timeout 15 --disable-pip-version-check --only-binary :all: "$@" || return
    mkdir -p "$TOOLS/bin"
    # NVIDIA's packages keep their programs inside site-packages.
    for program in "$TOOLS"/venv/bin/{cmake,cpack,ctest,mypy,ruff} \
        "$TOOLS"/venv/lib/*/site-packages/nvidia/*/bin/*; do
        if [[ -x $program ]]; then ln -sfr "$program" "$TOOLS/bin/"; fi
    done
    hash -r
}

# Prints the rows of the wanted jobs whose need is not met.
missing() {
    local job need rest
    while read -r job need rest; do
        if [[ -n $job && " ${jobs[*]} " == *" $job "* ]] && ! has "$need"; then
            echo "$job $need $rest"
        fi
    done <<<"$needs"
}

# Calls the installer $1 with the packages in column $2 of the missing rows.
install_missing() {
    local packages
    mapfile -t packages < <(missing | cut -d' ' -f2- | awk -v at="$2" '$at != "-" { print $at }')
    ((${#packages[@]} == 0)) || "$1" "${packages[@]}"
}

report_missing() {
    local status=0 job need deb pypi loss
    while read -r job need deb _ pypi loss; do
        local remedy="the package $deb"
        [[ $deb != - ]] || remedy="$pypi from PyPI"
        if [[ $job == build ]]; then
            echo "setup: cannot build without ${need/cmake/CMake 3.22 or later}; install $remedy"
            status=1
        else
            echo "setup: no $need, so skipping $loss; to have it, install $remedy"
        fi
    done < <(missing)
    return $status
}

jobs=("$@")
if [[ ${SETUP:-yes} != no ]]; then
    if on_path apt-get; then
        install_missing install_system 2
    elif on_path dnf; then
        install_missing install_system 3
    fi
    install_missing install_pypi 4
fi
report_missing
