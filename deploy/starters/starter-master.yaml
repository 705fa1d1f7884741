# What to measure. sweepd runs one point for each concurrency, and the points make one curve.
starter:
  model: @MODEL@  # EDIT THIS LINE: @MODEL_HINT@
  model-prefix: starter
  image: @IMAGE@  # used only on a pool with a `container`
  framework: @ENGINE@
  precision: default  # a label for the results
  runner: gpu  # a label that a pool's `runners` matches
  multinode: false
  scenarios:
    fixed-seq-len:
      - isl: @LENGTH@  # tokens in each prompt
        osl: 128  # tokens in each answer
        search-space:
          # Each row is a curve. `tp` is its number of GPUs.
          - {tp: 1, conc-list: @CONCURRENCIES@}
