#!/usr/bin/env bash
# Run a simulated study through the SLURM profile, on a one-node SLURM that this script starts on
# localhost and stops again. Needs root, Debian's slurm-wlm and munge, and `pip install ".[slurm]"`.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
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
# The executor hides SLURM_CONF from the jobs, whose srun would then look for another cluster.
mkdir bin
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" > bin/srun
chmod +x bin/srun
PATH=$scratch/bin:$PATH

sleep 1
slurmctld -D 2> slurmctld.log &
daemons+=($!)
slurmd -D -N localhost 2> slurmd.log &
daemons+=($!)
timeout 60 srun true

icaneuro simulate study --runs 4 --sources 6 --volumes 100 --voxel-mm 8
printf 'inputs: study\nanalysis: both\norder: 6\nica: {restarts: 5}\n' > my.yaml
# Without an accounting database, only squeue knows how a job ended.
options=(--slurm-status-command squeue --slurm-no-account --slurm-init-seconds-before-status-checks 2)
snakemake --snakefile "$checkout/Snakefile" --configfile my.yaml --config output=plain \
    --profile "$checkout/profiles/slurm" "${options[@]}" 2> plain.log &
plain=$!
icaneuro run --config my.yaml --out "on the cluster" --profile slurm -- "${options[@]}"
wait $plain
icaneuro run --config my.yaml --out local

cut -d ' ' -f 1,5,7,12 completed.txt
test "$(grep -c JobState=COMPLETED completed.txt)" -gt 8
diff -r -x icaneuro-work -x .icaneuro "on the cluster" local
diff -r -x icaneuro-work -x .icaneuro plain local
echo "SLURM's results are the same as the local ones, byte for byte."
