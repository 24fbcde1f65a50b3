// RUN: sluice-opt %s | sluice-opt --mlir-print-local-scope | FileCheck %s
// RUN: sluice-opt %s --mlir-print-op-generic | sluice-opt --mlir-print-local-scope | FileCheck %s

!words = !stream.buffer<i64>

// CHECK-LABEL: @plan
func.func @plan(%ids: !words, %n: index) {
  // CHECK: stream.require %arg1 at_least %arg1, "too short"
  stream.require %n at_least %n, "too short"
  // CHECK: %[[ERRORS:.*]] = stream.errors ["bad {value}"] at [loc("a.mlir":1:2)]
  %errors = stream.errors ["bad {value}"] at [loc("a.mlir":1:2)]
  // CHECK: stream.constant dense<[1, 2]> : tensor<2xi64> -> !stream.buffer<i64>
  %pair = stream.constant dense<[1, 2]> : tensor<2xi64> -> !words
  // CHECK: %[[BYTES:.*]] = stream.scratch_size "unique" [i64](%arg1)
  %bytes = stream.scratch_size "unique" [i64](%n)
  // CHECK: %[[SLOT:.*]] = stream.slot %[[BYTES]] : !stream.buffer<i8>
  %scratch = stream.slot %bytes : !stream.buffer<i8>
  // CHECK: stream.view %[[SLOT]] : !stream.buffer<i8> to !stream.buffer<f32>
  %view = stream.view %scratch : !stream.buffer<i8> to !stream.buffer<f32>
  // CHECK: %[[OUT:.*]] = stream.output %arg1 : !stream.buffer<i64>
  %out = stream.output %n : !words
  // CHECK: stream.guest %arg1 in(%[[OUT]] : !stream.buffer<i64>) else %[[SLOT]] : !stream.buffer<i8>
  %guest = stream.guest %n in(%out : !words) else %scratch : !stream.buffer<i8>
  // CHECK: %[[COUNT:.*]] = stream.alloc %arg1 : !stream.buffer<i64>
  %count = stream.alloc %n : !words
  // CHECK: stream.call "unique" on 0 reads(%arg0 : {{.*}}) writes(%[[OUT]], %[[COUNT]] : {{.*}}) extents(%arg1) scratch(%[[SLOT]] : {{.*}}) errors %[[ERRORS]] check 0
  stream.call "unique" on 0 reads(%ids : !words) writes(%out, %count : !words, !words) extents(%n)
      scratch(%scratch : !stream.buffer<i8>) errors %errors check 0
  // CHECK: stream.extent %[[COUNT]] capacity %arg1 : !stream.buffer<i64>
  %k = stream.extent %count capacity %n : !words
  // CHECK: %[[EVENT:.*]] = stream.record on 0
  // CHECK-NEXT: stream.wait %[[EVENT]] on 1
  // CHECK-NEXT: stream.sync %[[EVENT]]
  %event = stream.record on 0
  stream.wait %event on 1
  stream.sync %event
  // CHECK: stream.launch @kernel on 1 reads({{.*}}) writes({{.*}}) sizes(%arg1) work(%arg1, %arg1)
  stream.launch @kernel on 1 reads(%out : !words) writes(%errors : !words) sizes(%n) work(%n, %n)
  %host = stream.alloc %n : !stream.buffer<i64, host>
  // CHECK: stream.copy on 2 %[[COUNT]] to %[[HOST:.*]] size %arg1 : !stream.buffer<i64> to !stream.buffer<i64, host>
  stream.copy on 2 %count to %host size %n : !words to !stream.buffer<i64, host>
  // CHECK: stream.clear on 2 %[[COUNT]] size %arg1
  stream.clear on 2 %count size %n : !words
  // CHECK: stream.read %[[HOST]] because "a test"
  %read = stream.read %host because "a test"
  return
}

// CHECK-LABEL: @places_and_control_flow
// CHECK-SAME: !stream.buffer<i64, device 1>
func.func @places_and_control_flow(%flag: !stream.buffer<i64, device 1>) {
  // CHECK: stream.call "work" on host
  stream.call "work" on host
  // CHECK: stream.while(%arg0 : !stream.buffer<i64, device 1>) on 1:2 {
  stream.while(%flag : !stream.buffer<i64, device 1>) on 1:2 {
    // CHECK: stream.if(%arg0 : {{.*}}) on 1:2 {
    // CHECK-NEXT: stream.call "work" on 1:2
    // CHECK-NEXT: } else {
    stream.if(%flag : !stream.buffer<i64, device 1>) on 1:2 {
      stream.call "work" on 1:2
    } else {
    }
  }
  return
}

// CHECK-LABEL: private @kernel
func.func private @kernel(%x: !words, %errors: !words, %n: index) {
  %true = arith.constant true
  // CHECK: stream.for_each [%[[I:.*]], %[[J:.*]]] in [%arg2, %arg2] {
  stream.for_each [%i, %j] in [%n, %n] {
    // CHECK: %[[AT:.*]] = stream.offset [%[[I]], %[[J]]] in [%arg2, %arg2]
    %at = stream.offset [%i, %j] in [%n, %n]
    // CHECK: stream.coordinates %[[AT]] in [%arg2] : index
    %same = stream.coordinates %at in [%n] : index
    // CHECK: %[[V:.*]] = stream.load %arg0[%[[AT]]] : !stream.buffer<i64> -> vector<4xi64>
    %v = stream.load %x[%at] : !words -> vector<4xi64>
    // CHECK: stream.store %[[V]], %arg1[%[[AT]]] : vector<4xi64> -> !stream.buffer<i64>
    stream.store %v, %errors[%at] : vector<4xi64> -> !words
    // CHECK: stream.check %true else %arg1[0] (%[[I]], %arg2)
    stream.check %true else %errors[0] (%i, %n)
  }
  return
}
