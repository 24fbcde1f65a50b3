// RUN: sluice-opt %s --split-input-file --sluice-verify-ordering --verify-diagnostics

func.func @no_wait(%x: !stream.buffer<i64>) {
  // expected-note @+1 {{the conflicting write on stream 0 is here}}
  stream.call "write" on 0 writes(%x : !stream.buffer<i64>)
  // expected-error @+1 {{read on stream 1 is not ordered after a write on stream 0; it needs a stream.wait}}
  stream.call "read" on 1 reads(%x : !stream.buffer<i64>)
  return
}

// -----

func.func @recorded_too_early(%x: !stream.buffer<i64>) {
  %event = stream.record on 0
  // expected-note @+1 {{the conflicting read on stream 0 is here}}
  stream.call "read" on 0 reads(%x : !stream.buffer<i64>)
  stream.wait %event on 1
  // expected-error @+1 {{write on stream 1 is not ordered after a read on stream 0}}
  stream.call "write" on 1 writes(%x : !stream.buffer<i64>)
  return
}

// -----

func.func @the_wrong_stream_waits(%n: index) {
  %slot = stream.slot %n : !stream.buffer<i8>
  %view = stream.view %slot : !stream.buffer<i8> to !stream.buffer<f32>
  // expected-note @+1 {{the conflicting write on stream 0 is here}}
  stream.clear on 0 %slot size %n : !stream.buffer<i8>
  %event = stream.record on 0
  stream.wait %event on 2
  // expected-error @+1 {{write on stream 1 is not ordered after a write on stream 0}}
  stream.clear on 1 %view size %n : !stream.buffer<f32>
  return
}

// -----

func.func @a_wait_does_not_hold_the_host(%h: !stream.buffer<i64, host>, %n: index) {
  // expected-note @+1 {{the conflicting write on stream 0 is here}}
  stream.clear on 0 %h size %n : !stream.buffer<i64, host>
  %event = stream.record on 0
  stream.wait %event on 1
  // expected-error @+1 {{read on the host is not ordered after a write on stream 0; it needs a stream.sync}}
  %0 = stream.read %h because "a test"
  return
}

// -----

func.func @order_passes_through_other_streams_and_the_host(%x: !stream.buffer<i64>) {
  stream.call "write" on 0 writes(%x : !stream.buffer<i64>)
  %first = stream.record on 0
  stream.wait %first on 1
  %second = stream.record on 1
  stream.sync %second
  stream.call "write" on 2 writes(%x : !stream.buffer<i64>)
  return
}

// -----

func.func @carried_round_a_loop(%x: !stream.buffer<i64>, %n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @+1 {{write on stream 0 is not ordered after a read on stream 1:0}}
    stream.call "write" on 0 writes(%x : !stream.buffer<i64>)
    %event = stream.record on 0
    stream.wait %event on 1:0
    // expected-note @+1 {{the conflicting read on stream 1:0 is here}}
    stream.call "read" on 1:0 reads(%x : !stream.buffer<i64>)
  }
  return
}

// -----

func.func @a_wait_in_a_loop_that_may_not_run(%x: !stream.buffer<i64>, %n: index) {
  // expected-note @+1 {{the conflicting write on stream 0 is here}}
  stream.call "write" on 0 writes(%x : !stream.buffer<i64>)
  %event = stream.record on 0
  scf.for %i = %n to %n step %n {
    stream.wait %event on 1
  }
  // expected-error @+1 {{read on stream 1 is not ordered after a write on stream 0}}
  stream.call "read" on 1 reads(%x : !stream.buffer<i64>)
  return
}

// -----

func.func @a_hidden_alias(%x: !stream.buffer<i64>, %y: !stream.buffer<i64>, %c: i1) {
  // expected-error @+1 {{may not pass on a buffer or an event}}
  %either = arith.select %c, %x, %y : !stream.buffer<i64>
  return
}

// -----

func.func @another_stream_in_a_device_loop(%flag: !stream.buffer<i64>) {
  stream.while(%flag : !stream.buffer<i64>) on 0 {
    // expected-error @+1 {{must be a command on the stream of the stream.while around it}}
    stream.call "work" on 1
  }
  return
}

// -----

func.func @an_extent_outside_a_call(%count: !stream.buffer<i64>, %n: index) {
  %k = stream.extent %count capacity %n : !stream.buffer<i64>
  // expected-error @+1 {{cannot load a stream.extent}}
  %twice = arith.addi %k, %k : index
  return
}

// -----

func.func @two_error_records() {
  %a = stream.errors [] at []
  // expected-error @+1 {{a plan has only one error record}}
  %b = stream.errors [] at []
  return
}

// -----

func.func private @kernel(%x: !stream.buffer<i64>) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : i64
  stream.store %1, %x[%0] : i64 -> !stream.buffer<i64>
  return
}

func.func @a_kernel_writes_its_read(%x: !stream.buffer<i64>, %n: index) {
  // expected-error @+1 {{lists a buffer as read that its kernel does not just load from}}
  stream.launch @kernel on 0 reads(%x : !stream.buffer<i64>) work(%n, %n)
  return
}

// -----

!b = !stream.buffer<i64>
func.func @each_arm_overwrites_on_another_stream(%x: !b, %c: i1) {
  stream.call "first" on 0 writes(%x : !b)
  %first = stream.record on 0
  scf.if %c {
    stream.wait %first on 1
    stream.call "second" on 1 writes(%x : !b)
  } else {
    stream.wait %first on 2
    stream.call "second" on 2 writes(%x : !b)
  }
  %one = stream.record on 1
  %two = stream.record on 2
  stream.wait %one on 3
  stream.wait %two on 3
  stream.call "read" on 3 reads(%x : !b)
  return
}

// -----

!b = !stream.buffer<i64>
func.func @only_one_arm_overwrites(%x: !b, %c: i1) {
  // expected-note @+1 {{the conflicting write on stream 0 is here}}
  stream.call "first" on 0 writes(%x : !b)
  %first = stream.record on 0
  scf.if %c {
    stream.wait %first on 1
    stream.call "second" on 1 writes(%x : !b)
  }
  // expected-error @+1 {{read on stream 1 is not ordered after a write on stream 0}}
  stream.call "read" on 1 reads(%x : !b)
  return
}

// -----

!b = !stream.buffer<i8>
func.func @a_guest_is_still_read_when_its_result_is_written(%n: index) {
  %result = stream.output %n : !b
  %slot = stream.slot %n : !b
  %guest = stream.guest %n in(%result : !b) else %slot : !b
  %view = stream.view %guest : !b to !stream.buffer<f32>
  // expected-note @+1 {{the conflicting read on stream 0 is here}}
  stream.call "read" on 0 reads(%view : !stream.buffer<f32>)
  %read = stream.record on 0
  // A later tenant of the slot waits for it, but that does not help the result.
  stream.wait %read on 2
  stream.call "write" on 2 writes(%slot : !b)
  // expected-error @+1 {{write on stream 1 is not ordered after a read on stream 0}}
  stream.call "write" on 1 writes(%result : !b)
  return
}

// -----

!b = !stream.buffer<i8>
func.func @a_guest_may_lie_in_its_slot(%n: index) {
  %result = stream.output %n : !b
  %slot = stream.slot %n : !b
  %guest = stream.guest %n in(%result : !b) else %slot : !b
  // expected-note @+1 {{the conflicting write on stream 0 is here}}
  stream.call "write" on 0 writes(%guest : !b)
  // expected-error @+1 {{write on stream 1 is not ordered after a write on stream 0}}
  stream.call "write" on 1 writes(%slot : !b)
  return
}

// -----

!b = !stream.buffer<i8>
func.func @a_guest_outstays_its_welcome(%n: index) {
  %result = stream.output %n : !b
  %slot = stream.slot %n : !b
  %guest = stream.guest %n in(%result : !b) else %slot : !b
  // expected-error @+2 {{uses a guest of a result that is in use itself by now}}
  // expected-note @+1 {{the result's first use is here}}
  stream.copy on 0 %guest to %result size %n : !b to !b
  return
}
