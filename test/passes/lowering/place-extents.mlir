// RUN: sluice-opt %s --split-input-file --sluice-place-extents | FileCheck %s
// RUN: sluice-opt %s --split-input-file --sluice-place-extents=eager | FileCheck %s --check-prefix=EAGER

// CHECK-LABEL: @allocates_by_capacity
// CHECK: %[[ROOM:.*]] = arith.muli %arg1, %arg2
// CHECK-NOT: stream.read
// CHECK: stream.alloc %[[ROOM]]
// EAGER-LABEL: @allocates_by_capacity
// EAGER: stream.copy on 0 %arg0 to %[[HOST:.*]] size
// EAGER: %[[K:.*]] = stream.read %[[HOST]] because "eager mode
// EAGER: %[[ROOM:.*]] = arith.muli %[[K]], %arg2
// EAGER: stream.alloc %[[ROOM]]
func.func @allocates_by_capacity(%count: !stream.buffer<i64>, %n: index, %c: index)
    -> !stream.buffer<f32> {
  %k = stream.extent %count capacity %n : !stream.buffer<i64>
  %size = arith.muli %k, %c : index
  %0 = stream.alloc %size : !stream.buffer<f32>
  return %0 : !stream.buffer<f32>
}

// -----

// CHECK-LABEL: @reads_a_size_with_no_bound
// CHECK: %[[K:.*]] = stream.read %{{.*}} because "this op takes a size from the data
// CHECK: stream.alloc %[[K]]
func.func @reads_a_size_with_no_bound(%count: !stream.buffer<i64>) -> !stream.buffer<f32> {
  %k = stream.extent %count : !stream.buffer<i64>
  %0 = stream.alloc %k : !stream.buffer<f32>
  return %0 : !stream.buffer<f32>
}

// -----

// CHECK-LABEL: @stores_a_derived_size_for_a_library_call
// CHECK: stream.store %{{.*}}, %[[COUNT:.*]][
// CHECK: %[[EXTENT:.*]] = stream.extent %[[COUNT]] capacity
// CHECK: stream.call "copy" on 0 extents(%[[EXTENT]])
func.func @stores_a_derived_size_for_a_library_call(%count: !stream.buffer<i64>, %n: index) {
  %k = stream.extent %count capacity %n : !stream.buffer<i64>
  %size = arith.addi %k, %k : index
  stream.call "copy" on 0 extents(%size)
  return
}

// -----

// CHECK-LABEL: @hands_a_count_to_the_caller
// CHECK: %[[DEVICE:.*]] = stream.extent %arg0 capacity %arg1
// CHECK: stream.copy on 0 %arg0 to %[[HOST:.*]] size
// CHECK: %[[K:.*]] = stream.extent %[[HOST]] capacity %[[DEVICE]] : !stream.buffer<i64, host>
// CHECK: return %[[K]], %[[K]]
func.func @hands_a_count_to_the_caller(%count: !stream.buffer<i64>, %n: index) -> (index, index) {
  %k = stream.extent %count capacity %n : !stream.buffer<i64>
  return %k, %k : index, index
}
