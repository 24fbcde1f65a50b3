// RUN: sluice-opt %s --split-input-file --sluice-lower-to-stream --sluice-inline-producers | FileCheck %s

// CHECK-LABEL: @a_chain_becomes_one_nest
// CHECK: stream.for_each
// CHECK-NEXT: stream.load
// CHECK-NEXT: math.exp
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: stream.store
// CHECK-NOT: stream.for_each
func.func @a_chain_becomes_one_nest(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = math.exp %x : tensor<?xf32>
  %1 = arith.mulf %0, %0 : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @a_gather_computes_only_what_it_takes
// CHECK: stream.for_each
// CHECK: arith.minui
// CHECK: math.exp
// CHECK-NOT: stream.for_each
func.func @a_gather_computes_only_what_it_takes(%x: tensor<9xf32>, %i: tensor<?xi64>)
    -> tensor<?xf32> {
  %0 = math.exp %x : tensor<9xf32>
  %1 = graph.take %0[%i] mode clip : tensor<9xf32>, tensor<?xi64> -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @a_costly_value_is_not_repeated_along_a_broadcast
// CHECK: stream.for_each [%{{[^,]*}}] in
// CHECK: math.exp
// CHECK: stream.for_each
// CHECK-NOT: math.exp
func.func @a_costly_value_is_not_repeated_along_a_broadcast(%x: tensor<?xf32>, %m: tensor<?x?xf32>)
    -> tensor<?x?xf32> {
  %0 = math.exp %x : tensor<?xf32>
  %1 = linalg.broadcast ins(%0 : tensor<?xf32>) outs(%m : tensor<?x?xf32>) dimensions = [0]
  return %1 : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @nothing_is_computed_from_a_state_after_its_update
// CHECK: math.exp
// CHECK: stream.call "copy"
// CHECK-NOT: math.exp
func.func @nothing_is_computed_from_a_state_after_its_update(%s: !graph.state<?xf32>,
                                                             %x: tensor<?xf32>) -> tensor<?xf32> {
  %old = graph.read %s : !graph.state<?xf32>
  %0 = math.exp %old : tensor<?xf32>
  graph.write %s, %x : !graph.state<?xf32>
  %1 = arith.negf %0 : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @loads_of_other_elements_are_no_repeats
// CHECK: stream.for_each
// CHECK-NOT: stream.for_each
func.func @loads_of_other_elements_are_no_repeats(%x: tensor<?x2xf32>, %y: tensor<?x2xf32>,
                                                  %start: tensor<?xi1>) -> tensor<?xi1> {
  %0 = arith.cmpf olt, %x, %y : tensor<?x2xf32>
  %1 = linalg.reduce { arith.andi } ins(%0 : tensor<?x2xi1>) outs(%start : tensor<?xi1>)
      dimensions = [1]
  return %1 : tensor<?xi1>
}
