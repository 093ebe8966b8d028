#!/usr/bin/env bash
# Run an audit of two cycles and two stages through a real single-node Slurm, and compare it with a local run.
# Needs root, and Debian's slurmctld, slurmd, slurm-client and iproute2. The daemons run without
# authentication, so they live in namespaces of their own and end with this script.
set -euo pipefail
if [ -z "${INSIDE_NAMESPACE:-}" ]; then
  cd "$(dirname "$0")/.."
  make -s .venv/ready
  .venv/bin/uv pip install -q --python .venv/bin/python -c requirements.txt -e '.[slurm]'
  .venv/bin/python -c 'from evenhand.fitting.toolchain import ensure_toolchain; ensure_toolchain()'
  INSIDE_NAMESPACE=1 exec unshare --net --mount bash benchmarks/slurm.sh
fi

export PATH="$PWD/.venv/bin:$PATH"
work=$(mktemp -d)
trap 'kill $(jobs -p); wait; rm -rf "$work"' EXIT
# Slurm looks for an address that is not the loopback's.
ip link set lo up
ip link add node type veth peer name spare
ip address add 10.77.0.1/24 dev node
ip link set node up
ip link set spare up

# Snakemake drops SLURM_CONF from its jobs, so the config goes in the usual place, for us alone.
mkdir "$work/etc" "$work/state" "$work/spool"
mount --bind "$work/etc" /etc/slurm
cat >/etc/slurm/slurm.conf <<EOF
ClusterName=evenhand
SlurmctldHost=$(hostname -s)(10.77.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MinJobAge=3600
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
NodeName=$(hostname -s) NodeAddr=10.77.0.1 CPUs=4 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES State=UP
EOF
slurmctld -D >"$work/slurmctld.log" 2>&1 &
slurmd -D >"$work/slurmd.log" 2>&1 &
for _ in $(seq 30); do [ "$(sinfo -h -o %t 2>/dev/null)" = idle ] && break || sleep 1; done

for folder in local cluster; do
  evenhand simulate "$work/$folder" --cycles 2 --stages 2 --strata 70 --shares 3 2 1 --counts >/dev/null
done
evenhand run "$work/local" >/dev/null
# This Slurm keeps no accounts, so sacct would never report a job.
if ! timeout -s KILL 400 evenhand run "$work/cluster" -- --profile slurm --slurm-status-command squeue; then
  tail -n 30 "$work"/cluster/.snakemake/slurm_logs/*/*/*.log
  exit 1
fi
evenhand verify "$work/cluster"

jobs=$(squeue -h --states=completed | wc -l)
[ "$jobs" -gt 0 ]
diff -r "$work/local/results/tables" "$work/cluster/results/tables"
echo "Slurm completed $jobs jobs, and the tables equal the local run's byte for byte."
