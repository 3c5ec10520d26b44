#!/bin/bash
# Runs slurm/l2chase.sbatch on a real Slurm of five nodes on loopback, with --device cpu.
# For the checks that need GPUs, stand-ins write the rows.
# Needs root and Debian's slurm-wlm, munge and iproute2; takes about two minutes.
#
#     tests/slurm/run.sh [build/l2chase]
set -euo pipefail

here=$(dirname "$(realpath "$0")")
program=$(realpath -e "${1:-$here/../../build/l2chase}")

# The daemons see only their own network, and end with this script's process namespace.
if [[ ${2:-} != inside ]]; then
    for tool in slurmctld slurmd sbatch munged ip unshare; do
        command -v "$tool" >/dev/null ||
            { echo "$tool is missing; install slurm-wlm, munge and iproute2" >&2 && exit 1; }
    done
    exec unshare --net --uts --ipc --pid --fork --mount-proc --kill-child bash "$0" "$program" inside
fi

# shellcheck source=tests/slurm/cluster.sh
source "$here/cluster.sh"
state=$(mktemp -d)
chmod 755 "$state" # munged insists that its socket can be reached
trap 'rm -rf "$state"' EXIT
trap 'exit 130' INT TERM
cd "$state"

# submit EXPECTED_STATUS NODES: leaves the job's output in job.log and its folder in $results.
submit() {
    local status=0 job
    job=$(sbatch --wait --parsable --nodelist="$2" --output=job.log \
        "$here/../../slurm/l2chase.sbatch" --ws 4K:1M --steps 4) || status=$?
    results=l2chase-$job
    cat job.log
    ((status == $1)) || { echo "FAILED: job $job ended with $status, not $1" >&2 && exit 1; }
}

expect() {
    grep -Eq -- "$1" "${2:-job.log}" || { echo "FAILED: no '$1' in ${2:-job.log}" >&2 && exit 1; }
}

# The real program, on nodes with the faults that FAULTS lists as NODE:FAULT.
cat >faulty <<'SCRIPT'
#!/bin/bash
[[ $1 == sweep ]] || exec "$PROGRAM" "$@"
output=${*: -1}
case $FAULTS in
*"$SLURMD_NODENAME:no-gpu"*) CUDA_VISIBLE_DEVICES='' exec "$PROGRAM" --device 0 ;;
*"$SLURMD_NODENAME:hangs"*) exec sleep 600 ;;
*"$SLURMD_NODENAME:partial"*) "$PROGRAM" "$@" && echo "one device failed" >&2 && exit 3 ;;
*"$SLURMD_NODENAME:slow"*)
    "$PROGRAM" "${@:1:$#-2}" | awk -F, -v OFS=, 'NR > 1 { $4 *= 100 } 1' >"$output" ;;
*) exec "$PROGRAM" "$@" ;;
esac
SCRIPT
# In place of measuring, copies the rows of the report in REPORT, under the node's name.
cat >replaying <<'SCRIPT'
#!/bin/bash
[[ $2 == --device ]] || exec "$PROGRAM" "$@"
[[ $1 == sweep && $* == *--steps* || $1 != sweep && $* != *--steps* ]] || exit 2
factor=1
case "$FAULTS " in
*"$SLURMD_NODENAME:no-$1 "*) echo "one device failed" >&2 && exit 3 ;;
*"$SLURMD_NODENAME:narrow "*) factor=0.67 ;;
esac
echo "finished $1"
awk -F, -v OFS=, -v factor=$factor -v node="$SLURMD_NODENAME" '
    NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
    NR > 1 { $at["host"] = node; if ("bandwidth_gb_s" in at) $at["bandwidth_gb_s"] *= factor }
    1' "$REPORT/$1.csv" >"${*: -1}"
SCRIPT
# In place of checking, writes the start of a few rows.
cat >checking <<'SCRIPT'
#!/bin/bash
[[ $1 == check ]] || exec "$PROGRAM" "$@"
clock=ok,,1980.0 status=0
case "$FAULTS " in
*"$SLURMD_NODENAME:no-gpu "*) echo "l2chase: no GPU is visible" >&2 && exit 3 ;;
*"$SLURMD_NODENAME:braked "*) clock="fault,held down by power-brake,990.0" status=4 ;;
*"$SLURMD_NODENAME:busy "*) clock="inconclusive,the GPU is busy," status=5 ;;
*"$SLURMD_NODENAME:locked "*) clock="limited,limited on purpose by locked-clocks,1410.0" ;;
esac
printf '%s\n' index,check,verdict,reason,value,reference,limit,unit \
    "0,sm-clock,$clock,1980.0,1881.0,MHz" "0,ecc-errors,ok,,0.0,0.0,0.0," >"${*: -1}"
exit "$status"
SCRIPT
chmod +x faulty replaying checking

start_cluster "$state" node{1..5}
# The nodes share this machine's cores, so only a gross difference means anything.
export L2CHASE_DEVICE=cpu L2CHASE_TOLERANCE=1000 L2CHASE_MINUTES=1 PROGRAM=$program

echo "== Healthy nodes"
L2CHASE=$program submit 0 'node[1-3]'
expect '^3 same, 0 outliers, 0 inconclusive'
for node in node{1..3}; do
    expect ",cpu,$node," "$results/nodes/$node.csv"
    expect ",cpu,$node," "$results/fleet.csv"
done
if command -v gnuplot >/dev/null; then
    expect '</svg>' "$results/fleet.svg"
fi

echo "== Nodes that fail, hang, or fail in part"
FAULTS="node2:no-gpu node4:hangs node5:partial" L2CHASE=$state/faulty submit 1 'node[1-5]'
expect '^3 same'
expect '^Nodes that gave no result \(2 of 5\)'
expect '^  node2: exit status 3: l2chase: '
expect '^  node4: started, but did not finish'
expect '^  node5: exit status 3: one device failed'

echo "== An outlier beside a failed node"
FAULTS="node2:no-gpu node3:slow" L2CHASE=$state/faulty submit 4 'node[1-5]'
expect '^node3 cpu '
expect '^3 same, 1 outlier'
expect '^Nodes that gave no result \(1 of 5\)'

echo "== The full check, with a node of little bandwidth and one whose map fails"
export L2CHASE_CHECK=full L2CHASE_TOLERANCE=5 REPORT=$here/../releases/1.0-af1c502/report
L2CHASE=$program submit 2 node1
expect '^the full check needs GPUs'
FAULTS="node2:narrow node4:no-map" L2CHASE_DEVICE=all L2CHASE=$state/replaying submit 4 'node[1-5]'
expect '^3 same, 1 outlier, 1 inconclusive'
expect '^node2 GPU-'
expect 'DRAM read bandwidth -33.0%'
expect '^    map not measured'
expect '^  node4: exit status 3: map: one device failed'
expect ',node4,' "$results/nodes/node4/load.csv"

echo "== Health"
export L2CHASE_CHECK=health L2CHASE_DEVICE=all L2CHASE=$state/checking
FAULTS="node2:locked" submit 0 'node[1-2]'
expect '^Healthy nodes: 2 of 2'
expect '^  node2: GPU 0 sm-clock 1410 MHz: limited on purpose by locked-clocks$'
FAULTS="node2:busy" submit 5 'node[1-2]'
expect '^Nodes to check again \(1 of 2\)'
FAULTS="node2:braked node3:busy node4:no-gpu" submit 4 'node[1-5]'
expect '^Healthy nodes: 2 of 5'
expect '^Nodes to drain \(1 of 5\)'
expect '^  node2: GPU 0 sm-clock 990 MHz: held down by power-brake$'
expect '^  node4: exit status 3: l2chase: no GPU is visible'

scontrol shutdown
echo "== Passed"
