# shellcheck shell=bash
# Starts a Slurm of several nodes on loopback. Source it inside private namespaces only.

write_slurm_conf() {
    local state=$1 node port=17000
    shift
    cat <<CONF
ClusterName=loopback
SlurmctldHost=$(hostname)(127.0.0.1)
SlurmUser=root
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket=$state/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
KillWait=2
SlurmdParameters=config_overrides
StateSaveLocation=$state/controller
SlurmctldPidFile=$state/slurmctld.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdSpoolDir=$state/%n
SlurmdPidFile=$state/%n.pid
SlurmdLogFile=$state/%n.log
PartitionName=all Nodes=ALL Default=YES State=UP
# A site that ends a step with its first bad task, which the batch script must withstand.
KillOnBadExit=1
WaitTime=1
CONF
    for node; do
        echo "NodeName=$node NodeHostname=$node NodeAddr=127.0.0.1 Port=$((++port)) CPUs=1"
    done
}

wait_for_idle_nodes() {
    local deadline=$((SECONDS + 30))
    while ((SECONDS < deadline)); do
        [[ $(sinfo --noheader --states=idle --responding --format=%D) == "$1" ]] && return 0
        sleep 1
    done
    echo "Slurm's nodes did not come up within 30 s" >&2
    return 1
}

# start_cluster STATE_FOLDER NODE...
start_cluster() {
    local state=$1 node
    shift
    ip link set lo up
    ip address add 127.0.0.2/8 dev lo # getaddrinfo ignores IPv4 while 127.0.0.1 is the only address
    hostname controller
    echo "127.0.0.1 localhost controller $*" >"$state/hosts"
    mount --bind "$state/hosts" /etc/hosts # seen in this mount namespace only
    mungekey --create --keyfile="$state/munge.key"
    munged --key-file="$state/munge.key" --socket="$state/munge.socket" \
        --pid-file="$state/munged.pid" --log-file="$state/munged.log" --seed-file="$state/munge.seed"
    export SLURM_CONF=$state/slurm.conf
    write_slurm_conf "$state" "$@" >"$SLURM_CONF"
    slurmctld
    for node; do # each under its own host name, which is what a recording holds
        # shellcheck disable=SC2016
        unshare --uts sh -c 'hostname "$1" && slurmd -N "$1"' sh "$node"
    done
    wait_for_idle_nodes $#
}
