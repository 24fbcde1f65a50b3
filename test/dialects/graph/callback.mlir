// RUN: sluice-opt %s --split-input-file --verify-diagnostics | sluice-opt --split-input-file | FileCheck %s

// CHECK-LABEL: @round_trip
func.func @round_trip(%x: tensor<?xi64>, %n: index) {
  // CHECK: graph.callback "tick"() : () -> ()
  graph.callback "tick"() : () -> ()
  // CHECK: graph.callback "f"(%{{.*}}, %[[N:.*]]) size [%[[N]]] : (tensor<?xi64>, index) -> (tensor<?x2xf32>, i1)
  %0:2 = graph.callback "f"(%x, %n) size [%n] : (tensor<?xi64>, index) -> (tensor<?x2xf32>, i1)
  return
}

// -----

func.func @missing_size() {
  // expected-error @+1 {{needs a size for each of the 1 dynamic axes of its results, got 0}}
  %0 = graph.callback "f"() : () -> tensor<?xf32>
  return
}

// -----

func.func @no_name() {
  // expected-error @+1 {{needs a name that is not empty}}
  graph.callback ""() : () -> ()
  return
}

// -----

func.func @on_a_device() {
  // expected-error @+1 {{runs on the host}}
  graph.callback "f"() {graph.device = 1} : () -> ()
  return
}

// -----

func.func @sparse_operand(%x: !graph.csr<?x?xf32>) {
  // expected-error @+1 {{a dense tensor or a scalar}}
  graph.callback "f"(%x) : (!graph.csr<?x?xf32>) -> ()
  return
}
