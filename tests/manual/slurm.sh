#!/usr/bin/env bash
# Run a simulated study through the SLURM profile, on a one-node SLURM that this script starts on
# localhost and stops again. Needs root, Debian's slurm-wlm and munge, and `pip install ".[slurm]"`.
set -euo pipefail
scratch=$(mktemp -d)
chmod 755 "$scratch"
daemons=()
finish() {
    status=$?
    for daemon in "${daemons[@]}"; do kill "$daemon" || true; done
    wait
    if [ $status = 0 ]; then rm -rf "$scratch"; else echo "Failed. See $scratch" >&2; fi
}
trap finish EXIT
cd "$scratch"

mkdir state spool
mungekey --create --keyfile munge.key
munged --foreground --force --key-file="$scratch/munge.key" --socket="$scratch/munge.socket" \
    --pid-file="$scratch/munge.pid" --seed-file="$scratch/munge.seed" 2> munge.log &
daemons+=($!)

# The node claims eight cores whatever it has, so that the profile's requests fit.
export SLURM_CONF=$scratch/slurm.conf
cat > "$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$scratch/munge.socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
JobCompType=jobcomp/filetxt
JobCompLoc=$scratch/completed.txt
MinJobAge=43200
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
sleep 1
slurmctld -D 2> slurmctld.log &
daemons+=($!)
slurmd -D -N localhost 2> slurmd.log &
daemons+=($!)
timeout 60 srun true

icaneuro simulate study --runs 4 --sources 6 --volumes 100 --voxel-mm 8
settings=(study --order 6 --restarts 5 --set analysis=both)
# Without an accounting database, only squeue knows how a job ended.
icaneuro run "${settings[@]}" --out "on the cluster" --profile slurm -- \
    --slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 --slurm-no-account
icaneuro run "${settings[@]}" --out local

cut -d ' ' -f 1,5,7,12,17 completed.txt
test "$(grep -c JobState=COMPLETED completed.txt)" -gt 4
diff -r -x icaneuro-work -x .icaneuro "on the cluster" local
echo "SLURM's results are the same as the local ones, byte for byte."
