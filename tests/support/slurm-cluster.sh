#!/bin/sh
# A two-node Slurm in the folder $1. It runs as process 1 of new pid, network and UTS namespaces, and everything in
# them ends when its stdin closes. Each node has its own host name and network, so each can serve on the same port.
set -eu
dir=$1
PATH=$PATH:/usr/sbin:/sbin
export SLURM_CONF="$dir/slurm.conf"
cd "$dir"
mkdir state n1 n2

cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=login(192.0.2.10)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerNode=100
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=60
StateSaveLocation=$dir/state
SlurmctldPidFile=$dir/slurmctld.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdSpoolDir=$dir/%n
SlurmdPidFile=$dir/%n.pid
SlurmdLogFile=$dir/%n.log
NodeName=n1 NodeHostname=box1 NodeAddr=192.0.2.1 CPUs=2 RealMemory=2000
NodeName=n2 NodeHostname=box2 NodeAddr=192.0.2.2 CPUs=2 RealMemory=2000
PartitionName=main Nodes=n1,n2 Default=YES State=UP
PartitionName=single Nodes=n1 State=UP
END

hostname login
ip link set lo up
ip link add name lan type bridge
ip address add 192.0.2.10/24 dev lan
ip link set lan up

(umask 077 && head -c 128 /dev/urandom >munge.key)
munged --force --key-file="$dir/munge.key" --socket="$dir/munge.socket" --pid-file="$dir/munged.pid" \
  --log-file="$dir/munged.log" --seed-file="$dir/munged.seed"
slurmctld

for n in 1 2; do
  unshare --net --uts sh -euc '
    hostname "box$1"
    ip link set lo up
    ip link add name eth0 type veth peer name "port$1" netns 1
    ip address add "192.0.2.$1/24" dev eth0
    ip link set eth0 up
    nsenter --target 1 --net ip link set "port$1" master lan up
    slurmd -N "n$1"' node "$n"
done

echo started
read -r _ || true
