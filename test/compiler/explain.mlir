// RUN: split-file %s %t

// RUN: sluice explain %examples/overlap.mlir | FileCheck %s --check-prefix=OVERLAP
// OVERLAP: overlap: 1 host sync, {{[0-9]+}} kernels, 3 streams, 1 wait
// OVERLAP: Host syncs:
// OVERLAP-NEXT: overlap.mlir:14:11: this op runs on the host
// OVERLAP-NEXT: remedy: run it on the device
// OVERLAP: Data-dependent sizes:
// OVERLAP-NEXT: overlap.mlir:10:11: at most ids.shape[0]{{$}}
// OVERLAP-EMPTY:
// OVERLAP-NEXT: Peak device memory: at most the sum of these buffers
// OVERLAP: result 6:12 device 0 max(batch.shape[0], 1) * max(batch.shape[1], 1) * 4 bytes
// OVERLAP: scratch(unique_indices, ids.shape[0], table.shape[0])
// OVERLAP: Schedule:
// OVERLAP: stream 1 10:11 kernel unique
// OVERLAP-NEXT: stream 1 10:11 record [[UNIQUE:e[0-9]+]]
// OVERLAP: stream 2 {{.*}} wait [[UNIQUE]]
// OVERLAP: host 14:11 sync
// OVERLAP-NEXT: host 14:11 kernel

// RUN: sluice explain %examples/logistic.mlir | FileCheck %s --check-prefix=SPARSE
// SPARSE: Host syncs: none
// SPARSE: logistic.mlir:{{.*}}: at most min({{w.shape\[0\]|x.shape\[1\]}}, x.nnz){{$}}

// RUN: sluice explain %examples/pull.mlir --sync eager | FileCheck %s --check-prefix=EAGER
// EAGER: eager mode reads every size
// EAGER-NEXT: remedy: compile with --sync minimal
// EAGER: at most ids.shape[0]; the host reads it

//--- unbounded.mlir
// RUN: sluice explain %t/unbounded.mlir | FileCheck %s --check-prefix=UNBOUNDED
// UNBOUNDED: unbounded.mlir:[[AT:[0-9]+:8]]: this op takes a size from the data
// UNBOUNDED: unbounded.mlir:[[AT]]: no bound; the host reads it
// UNBOUNDED: result {{.*}}size@[[AT]]
func.func @unbounded(%n: index, %x: f32) -> tensor<?xf32> {
  %0 = tensor.splat %x[%n] : tensor<?xf32>
  return %0 : tensor<?xf32>
}

//--- static.mlir
// RUN: sluice explain %t/static.mlir | FileCheck %s --check-prefix=STATIC
// STATIC: static: 0 host syncs, 1 kernel, 1 stream, 0 waits
// STATIC: Data-dependent sizes: none
// STATIC: Peak device memory: at most 4096 bytes
// STATIC-NEXT: result {{.*}} 4000 bytes
func.func @static(%x: tensor<1000xf32>) -> tensor<1000xf32> {
  %0 = math.exp %x : tensor<1000xf32>
  return %0 : tensor<1000xf32>
}

//--- loop.mlir
// RUN: sluice explain %t/loop.mlir | FileCheck %s --check-prefix=LOOP
// LOOP: the host steers this, because an op inside it runs on the host
// LOOP-NEXT: inside a loop
// LOOP-NEXT: remedy: run that op on the device, or move it out
// LOOP: host {{.*}} loop
// LOOP-NEXT: test:
// LOOP: host {{.*}} read
// LOOP-NEXT: body:
// LOOP: host {{.*}} kernel

// RUN: not sluice compile %t/loop.mlir --emit stream --max-host-syncs 0 2>&1 | FileCheck %s --check-prefix=LIMIT
// LIMIT: note: the host stops here: the host steers this, because an op inside it runs on the host (inside a loop); remedy: run that op on the device, or move it out
func.func @loop(%x: tensor<?xf32>, %rounds: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c0 to %rounds step %c1 iter_args(%y = %x) -> tensor<?xf32> {
    %next = math.exp %y {graph.host} : tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}
