# sweepd's configuration: /usr/share/doc/sweepd/configuration.md lists every key.
# After a change, run `sweepd check` and `systemctl reload sweepd`. `sweepd init` writes the pools for you.

listen: 127.0.0.1:8470  # beyond loopback, also set `tls`
state-dir: /var/lib/sweepd/state  # on a local disk: SQLite cannot work over NFS
repository: /var/lib/sweepd/repository  # clone InferenceX here with its submodules, as the user sweepd
base-branch: main

# Without `clusters`, jobs run on this host.
#clusters:
#  main:
#    backend: slurm
#    work-dir: /shared/sweepd  # must be visible to the compute nodes
#    secrets: {HF_TOKEN: /etc/sweepd/hf.token}
#    pools:
#      h200:
#        runners: [h200, "cluster:h200-dgxc"]
#        partition: main
#        nodes: 14
#        gpus-per-node: 8
#        container: pyxis
#        caches: {HF_HUB_CACHE: /shared/huggingface}

launches:
  - preset: srt-recipe
  # These images keep their engine under /workspace, which the checkout would hide.
  - preset: inferencex-script
    workspace: /ix
    match:
      image: ["*deepseek-v4-hopper*", "*deepseek-v4-blackwell*", "*deepseek-v4-bw-ultra*", "*deepseek-v4-b300*", "*sglang-b300*"]
  - preset: inferencex-script
