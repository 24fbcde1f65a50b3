// RUN: sluice-opt %s --sluice-plan-memory | FileCheck %s
// RUN: sluice-opt %s --sluice-plan-memory=across-streams --sluice-insert-sync \
// RUN:   | FileCheck %s --check-prefix=THRIFTY

!b = !stream.buffer<i8>

// CHECK-LABEL: @a_slot_is_as_large_as_its_largest_tenant
// CHECK: %[[SIZE:.*]] = arith.maxsi %arg0, %arg1
// CHECK: %[[SLOT:.*]] = stream.slot %[[SIZE]]
// CHECK-COUNT-2: stream.clear on 0 %[[SLOT]]
func.func @a_slot_is_as_large_as_its_largest_tenant(%n: index, %m: index) {
  %0 = stream.alloc %n : !b
  stream.clear on 0 %0 size %n : !b
  %1 = stream.alloc %m : !b
  stream.clear on 0 %1 size %m : !b
  return
}

// CHECK-LABEL: @live_buffers_stay_apart
// CHECK-COUNT-2: stream.slot
func.func @live_buffers_stay_apart(%n: index) {
  %0 = stream.alloc %n : !b
  %1 = stream.alloc %n : !b
  stream.copy on 0 %0 to %1 size %n : !b to !b
  return
}

// CHECK-LABEL: @unordered_streams_stay_apart
// CHECK-COUNT-2: stream.slot
// THRIFTY-LABEL: @unordered_streams_stay_apart
// THRIFTY: %[[SLOT:.*]] = stream.slot
// THRIFTY: stream.wait
// THRIFTY-NEXT: stream.clear on 1 %[[SLOT]]
func.func @unordered_streams_stay_apart(%n: index) {
  %0 = stream.alloc %n : !b
  stream.clear on 0 %0 size %n : !b
  %1 = stream.alloc %n : !b
  stream.clear on 1 %1 size %n : !b
  return
}

// CHECK-LABEL: @order_through_the_data_allows_reuse
// CHECK: %[[SLOT:.*]] = stream.slot
// CHECK: stream.clear on 1 %[[SLOT]]
func.func @order_through_the_data_allows_reuse(%x: !b, %n: index) {
  %0 = stream.alloc %n : !b
  stream.copy on 0 %0 to %x size %n : !b to !b
  stream.clear on 1 %x size %n : !b
  %1 = stream.alloc %n : !b
  stream.clear on 1 %1 size %n : !b
  return
}

// CHECK-LABEL: @results_are_never_in_the_arena
// CHECK-NOT: stream.slot
// CHECK: stream.output
func.func @results_are_never_in_the_arena(%n: index) -> !b {
  %0 = stream.alloc %n : !b
  stream.clear on 0 %0 size %n : !b
  return %0 : !b
}

// CHECK-LABEL: @the_arms_of_a_branch_share_and_reuse_slots
// CHECK-COUNT-2: stream.slot
// CHECK-NOT: stream.slot
// CHECK: stream.if
// CHECK-NOT: stream.{{slot|alloc}}
func.func @the_arms_of_a_branch_share_and_reuse_slots(%flag: !stream.buffer<i64>, %n: index) {
  stream.if (%flag : !stream.buffer<i64>) on 0 {
    %a = stream.alloc %n : !stream.buffer<f32>
    %b = stream.alloc %n : !stream.buffer<f32>
    %c = stream.alloc %n : !stream.buffer<f32>
    stream.call "first" on 0 writes(%a : !stream.buffer<f32>)
    stream.call "second" on 0 reads(%a : !stream.buffer<f32>) writes(%b : !stream.buffer<f32>)
    stream.call "third" on 0 reads(%b : !stream.buffer<f32>) writes(%c : !stream.buffer<f32>)
  } else {
    %d = stream.alloc %n : !stream.buffer<f32>
    stream.call "other" on 0 writes(%d : !stream.buffer<f32>)
  }
  return
}

// CHECK-LABEL: @a_buffer_that_is_done_with_may_lie_in_later_results
// CHECK: %[[SLOT:.*]] = stream.slot %arg2
// CHECK-NEXT: %[[LATE:.*]] = stream.output %arg3
// CHECK-NEXT: %[[GUEST:.*]] = stream.guest %arg1 in(%[[LATE]] : !stream.buffer<i8>) else %[[SLOT]]
// CHECK-NOT: stream.guest
// CHECK: stream.copy on 0 %[[GUEST]]
// CHECK: stream.copy on 0 %[[SLOT]] to %[[LATE]]
func.func @a_buffer_that_is_done_with_may_lie_in_later_results(%x: !b, %n: index, %m: index,
                                                               %k: index) -> (!b, !b) {
  %done = stream.alloc %n : !b
  %early = stream.alloc %n : !b
  stream.copy on 0 %done to %early size %n : !b to !b
  %live = stream.alloc %m : !b
  stream.clear on 0 %live size %m : !b
  %late = stream.alloc %k : !b
  stream.copy on 0 %live to %late size %m : !b to !b
  return %early, %late : !b, !b
}

// CHECK-LABEL: @no_guest_costs_a_wait_or_crosses_a_read_or_is_too_large
// CHECK-NOT: stream.guest
func.func @no_guest_costs_a_wait_or_crosses_a_read_or_is_too_large(
    %size: !stream.buffer<i64, host>, %n: index) -> (!b, !b, !b) {
  %c1000 = arith.constant 1000 : index
  %c999 = arith.constant 999 : index
  %0 = stream.alloc %c1000 : !b
  stream.clear on 0 %0 size %c1000 : !b
  %unordered = stream.alloc %n : !b
  stream.clear on 1 %unordered size %n : !b
  %small = stream.alloc %c999 : !b
  stream.clear on 0 %small size %c999 : !b
  %m = stream.read %size because "test"
  %later = stream.alloc %m : !b
  stream.clear on 0 %later size %m : !b
  return %unordered, %small, %later : !b, !b, !b
}
