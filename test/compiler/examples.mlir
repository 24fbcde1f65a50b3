// The plans of the examples: few kernels, and no host stop unless one is asked for.

// DEFINE: %{check} = FileCheck %s --implicit-check-not=stream.sync --implicit-check-not=stream.launch --implicit-check-not=stream.call

// RUN: sluice compile %examples/pull.mlir --emit stream | %{check} --check-prefix=PULL
// RUN: sluice compile %examples/host_pull.mlir --emit stream --max-host-syncs 0 | %{check} --check-prefix=PULL
// PULL: stream.call "unique_indices"
// PULL: stream.launch

// RUN: sluice compile %examples/filter.mlir --emit stream | %{check} --check-prefix=FILTER
// FILTER: stream.call "nonzero_compare"
// FILTER: stream.launch
// FILTER: stream.call "nonzero"
// FILTER: stream.launch

// RUN: sluice compile %examples/logistic.mlir --emit stream | %{check} --check-prefix=LOGISTIC
// LOGISTIC-NOT: stream.copy
// LOGISTIC: stream.call "dot"
// LOGISTIC: stream.launch
// LOGISTIC: stream.call "dot_transposed"
// LOGISTIC: stream.call "sgd"

// RUN: sluice compile %examples/filter.mlir --emit stream --sync eager | FileCheck %s --check-prefix=EAGER
// EAGER: stream.call "nonzero_compare"
// EAGER: stream.sync
// EAGER: stream.call "nonzero"
// EAGER: stream.sync
// EAGER-NOT: stream.sync
