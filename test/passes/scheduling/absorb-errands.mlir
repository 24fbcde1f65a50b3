// RUN: sluice-opt %s --split-input-file --sluice-outline-kernels --sluice-absorb-errands | FileCheck %s

!words = !stream.buffer<i64>
!pinned = !stream.buffer<i64, host>

// CHECK-LABEL: @a_count_goes_out_with_the_kernel_ahead
// CHECK: %[[HOST:.*]] = stream.alloc
// CHECK-NEXT: stream.launch @kernel0 on 0 reads(%arg0 : {{.*}}) writes(%arg1, %[[HOST]] :
// CHECK-NEXT: return
// CHECK: stream.for_each [] in []
// CHECK: stream.store {{.*}} host>
// CHECK: stream.for_each [%
func.func @a_count_goes_out_with_the_kernel_ahead(%count: !words, %y: !words, %n: index) -> !pinned {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  stream.for_each [%i] in [%n] {
    %0 = stream.load %count[%c0] : !words -> i64
    stream.store %0, %y[%i] : i64 -> !words
  }
  %host = stream.alloc %c1 : !pinned
  stream.copy on 0 %count to %host size %c1 : !words to !pinned
  return %host : !pinned
}

// -----

!words = !stream.buffer<i64>

// CHECK-LABEL: @conflicts_long_copies_and_other_streams_stay
// CHECK: stream.launch
// CHECK-NEXT: stream.copy on 0 %arg1 to %arg2
// CHECK-NEXT: stream.copy on 0 %arg0 to %arg3
// CHECK-NEXT: stream.clear on 0 %arg4
// CHECK-NEXT: stream.copy on 1 %arg4 to %arg5
func.func @conflicts_long_copies_and_other_streams_stay(
    %x: !words, %y: !words, %a: !words, %b: !words, %c: !words, %d: !words, %n: index) {
  %c1 = arith.constant 1 : index
  stream.for_each [%i] in [%n] {
    %0 = stream.load %x[%i] : !words -> i64
    stream.store %0, %y[%i] : i64 -> !words
  }
  stream.copy on 0 %y to %a size %c1 : !words to !words
  stream.copy on 0 %x to %b size %n : !words to !words
  stream.clear on 0 %c size %c1 : !words
  stream.copy on 1 %c to %d size %c1 : !words to !words
  return
}

// -----

!words = !stream.buffer<i64>

// One errand may read what another wrote, through the same parameter. None changes what one read.
// CHECK-LABEL: @errands_follow_each_other
// CHECK: stream.launch @kernel0 on 0 reads(%arg0, %arg2 : {{.*}}) writes(%arg1, %arg3, %arg4 :
// CHECK-NEXT: stream.clear on 0 %arg2
// CHECK-NEXT: return
func.func @errands_follow_each_other(
    %x: !words, %y: !words, %a: !words, %b: !words, %c: !words, %n: index) {
  %c1 = arith.constant 1 : index
  stream.for_each [%i] in [%n] {
    %0 = stream.load %x[%i] : !words -> i64
    stream.store %0, %y[%i] : i64 -> !words
  }
  stream.copy on 0 %a to %b size %c1 : !words to !words
  stream.copy on 0 %b to %c size %c1 : !words to !words
  stream.clear on 0 %a size %c1 : !words
  return
}

// -----

!words = !stream.buffer<i64>

// CHECK-LABEL: @fixed_sizes_are_compared
// CHECK: %[[ERRORS:.*]] = stream.errors
// CHECK: stream.launch {{.*}} writes(%arg2 :
// CHECK: stream.launch {{.*}} writes(%arg1, %[[ERRORS]] :
func.func @fixed_sizes_are_compared(%ids: !words, %y: !words, %z: !words) {
  %c3 = arith.constant 3 : index
  %c900 = arith.constant 900 : index
  %errors = stream.errors ["bad"] at [loc(unknown)]
  stream.for_each [%i] in [%c900] {
    %0 = stream.load %ids[%i] : !words -> i64
    %id = arith.index_cast %0 : i64 to index
    %fits = arith.cmpi ult, %id, %c3 : index
    stream.check %fits else %errors[0](%id, %c3)
  }
  stream.for_each [%i] in [%c3] {
    %0 = stream.load %ids[%i] : !words -> i64
    stream.store %0, %z[%i] : i64 -> !words
  }
  stream.for_each [%i, %j] in [%c900, %c3] {
    %0 = stream.load %ids[%i] : !words -> i64
    %at = stream.offset [%i, %j] in [%c900, %c3]
    stream.store %0, %y[%at] : i64 -> !words
  }
  return
}

// -----

!words = !stream.buffer<i64>

// CHECK-LABEL: @checks_join_a_kernel_as_large_and_the_report_stays
// CHECK: %[[ERRORS:.*]] = stream.errors
// CHECK-NOT: stream.launch @kernel0
// CHECK: stream.launch @kernel1 {{.*}} writes(%arg2 :
// CHECK: stream.launch @kernel2 {{.*}} writes(%arg1, %[[ERRORS]] :
// CHECK-NEXT: stream.copy on 0 %[[ERRORS]]
// CHECK-NEXT: stream.clear on 0 %[[ERRORS]]
func.func @checks_join_a_kernel_as_large_and_the_report_stays(
    %ids: !words, %y: !words, %z: !words, %report: !words, %n: index, %width: index) {
  %c3 = arith.constant 3 : index
  %errors = stream.errors ["bad"] at [loc(unknown)]
  stream.for_each [%i] in [%n] {
    %0 = stream.load %ids[%i] : !words -> i64
    %id = arith.index_cast %0 : i64 to index
    %fits = arith.cmpi ult, %id, %n : index
    stream.check %fits else %errors[0](%id, %n)
  }
  stream.for_each [%i] in [%c3] {
    %0 = stream.load %ids[%i] : !words -> i64
    stream.store %0, %z[%i] : i64 -> !words
  }
  stream.for_each [%i, %j] in [%n, %width] {
    %0 = stream.load %ids[%i] : !words -> i64
    %at = stream.offset [%i, %j] in [%n, %width]
    stream.store %0, %y[%at] : i64 -> !words
  }
  stream.copy on 0 %errors to %report size %c3 : !words to !words
  stream.clear on 0 %errors size %c3 : !words
  return
}
