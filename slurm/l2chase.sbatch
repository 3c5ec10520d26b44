#!/bin/bash
# Measures every GPU of every node of the job, compares them, and lists nodes that gave no result.
#
#     sbatch --nodes=16 --gpus-per-node=8 l2chase.sbatch [SWEEP OPTIONS]
#
# L2CHASE            the program, as every node finds it (l2chase)
# L2CHASE_DEVICE     what --device gets (all)
# L2CHASE_TOLERANCE  what compare's --tolerance gets (5)
# L2CHASE_MINUTES    how long to wait for a node that hangs (5); keep it below the job's --time
#
# The results go to l2chase-JOBID/ in the job's working directory, which all nodes must share.
# Exit status: 4 for an outlier, else 1 if a node failed, else that of `l2chase compare`.
#
#SBATCH --job-name=l2chase
#SBATCH --output=l2chase-%j.log
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=10
#SBATCH --no-kill
#SBATCH --no-requeue
set -u

program=${L2CHASE:-l2chase}
results=l2chase-${SLURM_JOB_ID:?this is a batch script; submit it with sbatch}

# Runs on each node. The status tells a node with one failed GPU from a healthy one.
# shellcheck disable=SC2317 # srun calls it
measure_node() {
    local stem=$1/$SLURMD_NODENAME
    shift
    "$@" --output "$stem.csv" >"$stem.log" 2>&1
    echo $? >"$stem.status"
}

cause_of_failure() {
    local stem=$results/nodes/$1
    if [[ -s $stem.status ]]; then
        echo "exit status $(<"$stem.status"): $(tail -n 1 "$stem.log")"
    elif [[ -e $stem.log ]]; then
        echo "started, but did not finish"
    else
        echo "did not start, or cannot write to $PWD/$results"
    fi
}

list_nodes() {
    local title=$1 node
    shift
    (($# > 0)) || return 0
    printf '\n%s (%d of %d):\n' "$title" $# "${#nodes[@]}"
    for node; do
        echo "  $node: $(cause_of_failure "$node")"
    done
}

"$program" --version || exit 1
mkdir -p "$results/nodes" || exit 1
mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")

# A site's defaults may end the whole step when its first task fails or finishes.
srun --ntasks="${#nodes[@]}" --ntasks-per-node=1 --kill-on-bad-exit=0 --wait=0 --no-kill \
    --time="${L2CHASE_MINUTES:-5}" \
    bash -c "$(declare -f measure_node)"'; measure_node "$@"' l2chase "$results/nodes" \
    "$program" --device "${L2CHASE_DEVICE:-all}" --quiet "$@"

files=() silent=() partial=()
for node in "${nodes[@]}"; do
    if [[ ! -s $results/nodes/$node.csv ]]; then
        silent+=("$node")
        continue
    fi
    files+=("$results/nodes/$node.csv")
    grep -qsx 0 "$results/nodes/$node.status" || partial+=("$node")
done

status=1
if ((${#files[@]} > 0)); then
    outputs=(--output "$results/fleet.csv")
    command -v gnuplot >/dev/null && outputs+=(--plot "$results/fleet.svg")
    "$program" compare --fleet --tolerance "${L2CHASE_TOLERANCE:-5}" "${outputs[@]}" "${files[@]}"
    status=$?
fi

list_nodes "Nodes that gave no result" "${silent[@]}"
list_nodes "Nodes that gave only part of a result" "${partial[@]}"
if ((status != 4 && ${#silent[@]} + ${#partial[@]} > 0)); then
    status=1
fi
exit "$status"
