// RUN: sluice-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{buffer elements must be i1, i8, ui8, i32, i64, f16, bf16, f32, f64, complex<f32> or complex<f64>, got 'i16'}}
func.func private @element(!stream.buffer<i16>)

// -----

func.func @view_moves(%b: !stream.buffer<i8>) {
  // expected-error @+1 {{cannot move a buffer}}
  %0 = stream.view %b : !stream.buffer<i8> to !stream.buffer<i8, host>
  return
}

// -----

func.func @errors_without_locations() {
  // expected-error @+1 {{needs a location for each of its 1 messages, got 0}}
  %0 = stream.errors ["bad"] at []
  return
}

// -----

func.func @unknown_kernel(%n: index) {
  // expected-error @+1 {{names no kernel: @missing}}
  stream.launch @missing on 0 work(%n, %n)
  return
}

// -----

func.func private @kernel(!stream.buffer<f32>)
func.func @kernel_signature(%n: index) {
  // expected-error @+1 {{kernel takes ('!stream.buffer<f32>'), got ('index')}}
  stream.launch @kernel on 0 sizes(%n) work(%n, %n)
  return
}

// -----

func.func @the_error_record_as_a_plain_write() {
  %errors = stream.errors [] at []
  // expected-error @+1 {{may take the error record only as its `errors`}}
  stream.call "write" on 0 writes(%errors : !stream.buffer<i64>)
  return
}

// -----

func.func @in_place_through_a_view(%x: !stream.buffer<i64>) {
  %same = stream.view %x : !stream.buffer<i64> to !stream.buffer<f64>
  // expected-error @+1 {{may not take memory that it writes a second time}}
  stream.call "sort" on 0 reads(%x : !stream.buffer<i64>) writes(%same : !stream.buffer<f64>)
  return
}

// -----

func.func @call_in_place(%b: !stream.buffer<i64>, %n: index) {
  // expected-error @+1 {{may not take memory that it writes a second time}}
  stream.call "unique" on 0 reads(%b : !stream.buffer<i64>) writes(%b : !stream.buffer<i64>)
  return
}

// -----

func.func @check_without_record() {
  // expected-error @+1 {{needs an error record to report its checks to}}
  stream.call "dot" on 0 check 0
  return
}

// -----

func.func @copy_converts(%a: !stream.buffer<f32>, %b: !stream.buffer<f64>, %n: index) {
  // expected-error @+1 {{buffers must have one element type, got 'f32' and 'f64'}}
  stream.copy on 0 %a to %b size %n : !stream.buffer<f32> to !stream.buffer<f64>
  return
}

// -----

func.func @stream_number() {
  // expected-error @+1 {{there are 8 devices with 8 streams each}}
  %0 = stream.record on 8
  return
}

// -----

func.func @wait_for_a_stranger(%event: !stream.event) {
  // expected-error @+1 {{event must come from a stream.record}}
  stream.wait %event on 0
  return
}

// -----

func.func @sync_for_a_stranger(%event: !stream.event) {
  // expected-error @+1 {{event must come from a stream.record}}
  stream.sync %event
  return
}

// -----

func.func @nest_rank(%n: index) {
  // expected-error @+1 {{needs an index for each of the 2 axes, got 1}}
  stream.for_each [%i] in [%n, %n] {}
  return
}

// -----

func.func @load_type(%b: !stream.buffer<f32>, %i: index) {
  // expected-error @+1 {{buffer holds 'f32', got 'i32'}}
  %0 = stream.load %b[%i] : !stream.buffer<f32> -> i32
  return
}

// -----

func.func @store_type(%b: !stream.buffer<f32>, %i: index, %v: f64) {
  // expected-error @+1 {{buffer holds 'f32', got 'f64'}}
  stream.store %v, %b[%i] : f64 -> !stream.buffer<f32>
  return
}

// -----

func.func @offset_rank(%i: index) {
  // expected-error @+1 {{needs as many indices as axes}}
  %0 = stream.offset [%i] in [%i, %i]
  return
}

// -----

func.func @coordinates_rank(%i: index) {
  // expected-error @+1 {{needs an index for each of the 2 axes, got 1}}
  %0 = stream.coordinates %i in [%i, %i] : index
  return
}

// -----

!b = !stream.buffer<i8>
func.func @guest_of_an_argument(%x: !b, %n: index) {
  %slot = stream.slot %n : !b
  // expected-error @+1 {{may lie only in a stream.output in the place of its slot}}
  %0 = stream.guest %n in(%x : !b) else %slot : !b
  return
}

// -----

!b = !stream.buffer<i8>
func.func @guest_without_a_slot(%x: !b, %n: index) {
  %result = stream.output %n : !b
  // expected-error @+1 {{needs a stream.slot to fall back on}}
  %0 = stream.guest %n in(%result : !b) else %x : !b
  return
}
