#!/bin/bash
# Measures every GPU of every node of the job, compares them or checks their health, and lists nodes
# that gave no result.
#
#     sbatch --nodes=16 --gpus-per-node=8 l2chase.sbatch [OPTIONS OF THE SWEEP, OR OF CHECK]
#
# L2CHASE            the program, as every node finds it (l2chase)
# L2CHASE_CHECK      sweep; full for map and load as well; or health, to list the nodes to drain (sweep)
# L2CHASE_DEVICE     what --device gets (all)
# L2CHASE_TOLERANCE  what compare's --tolerance gets (5)
# L2CHASE_MINUTES    how long to wait for a node that hangs (5); keep it below the job's --time
#
# The results go to l2chase-JOBID/ in the job's working directory, which all nodes must share.
# Exit status: 4 for an outlier or a fault, else 1 if a node failed, else 5 if one is in doubt.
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
check=${L2CHASE_CHECK:-sweep}
device=${L2CHASE_DEVICE:-all}
results=l2chase-${SLURM_JOB_ID:?this is a batch script; submit it with sbatch}

# Runs on each node. The status that it leaves tells a node with one failed GPU from a healthy one.
# A failure does not stop the later commands, since the node's other GPUs may be sound.
# shellcheck disable=SC2317 # srun calls it
measure_node() {
    local stem=$1/$SLURMD_NODENAME check=$2 program=$3 device=$4 status=0 cause command
    shift 4
    exec >"$stem.log" 2>&1
    if [[ $check != full ]]; then
        "$program" "${check/health/check}" --device "$device" --quiet "$@" --output "$stem.csv"
        echo $? >"$stem.status"
        return
    fi
    mkdir -p "$stem"
    for command in sweep map load; do
        "$program" "$command" --device "$device" --quiet "$@" --output "$stem/$command.csv"
        local ending=$?
        if ((status == 0 && ending != 0)); then
            status=$ending cause="$command: $(tail -n 1 "$stem.log")"
        fi
        set -- # the options were for the sweep
    done
    ((status == 0)) || echo "$cause"
    echo "$status" >"$stem.status"
}

# Prints the node's file or folder, and fails if that holds no rows.
recording_of() {
    local stem=$results/nodes/$1
    if [[ $check != full ]]; then
        [[ -s $stem.csv ]] && echo "$stem.csv"
    else
        [[ -s $stem/sweep.csv || -s $stem/map.csv || -s $stem/load.csv ]] && echo "$stem"
    fi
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

# Prints a line for each node whose check has this verdict, and fails if there is none.
list_verdict() {
    local title=$1 verdict=$2
    awk -F, -v title="$title" -v verdict="$verdict" -v total="${#nodes[@]}" '
        FNR == 1 { node = FILENAME; sub(/.*\//, "", node); sub(/\.csv$/, "", node) }
        $3 == verdict && !seen[node, $1, $4]++ {
            if (!(node in why)) order[++count] = node
            why[node] = why[node] (why[node] ? "; " : "") "GPU " $1 " " $2 \
                ($5 == "" ? "" : " " $5 + 0 ($8 ? " " $8 : "")) ": " $4
        }
        END {
            if (count) printf "\n%s (%d of %d):\n", title, count, total
            for (i = 1; i <= count; i++) print "  " order[i] ": " why[order[i]]
            exit !count
        }' "${files[@]}"
}

if [[ $check != sweep && $check != full && $check != health ]]; then
    echo "L2CHASE_CHECK is '$check'; set it to sweep, full or health" >&2
    exit 2
elif [[ $check != sweep && $device == cpu ]]; then
    echo "the $check check needs GPUs; with L2CHASE_DEVICE=cpu, leave L2CHASE_CHECK unset" >&2
    exit 2
fi
"$program" --version || exit 1
mkdir -p "$results/nodes" || exit 1
mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")

# A site's defaults may end the whole step when its first task fails or finishes.
srun --ntasks="${#nodes[@]}" --ntasks-per-node=1 --kill-on-bad-exit=0 --wait=0 --no-kill \
    --time="${L2CHASE_MINUTES:-5}" \
    bash -c "$(declare -f measure_node)"'; measure_node "$@"' l2chase "$results/nodes" \
    "$check" "$program" "$device" "$@"

files=() silent=() partial=() healthy=0
finished=0
[[ $check == health ]] && finished='[045]'
for node in "${nodes[@]}"; do
    if ! recording=$(recording_of "$node"); then
        silent+=("$node")
        continue
    fi
    files+=("$recording")
    grep -qsx "$finished" "$results/nodes/$node.status" || partial+=("$node")
    grep -qsx 0 "$results/nodes/$node.status" && ((++healthy))
done

status=1
if [[ $check == health ]] && ((${#files[@]} > 0)); then
    echo "Healthy nodes: $healthy of ${#nodes[@]}"
    status=0
    list_verdict "Nodes to drain" fault && status=4
    list_verdict "Nodes to check again" inconclusive && ((status == 0)) && status=5
    list_verdict "Nodes under a limit" limited
elif ((${#files[@]} > 0)); then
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
