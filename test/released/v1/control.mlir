!floats = tensor<?xf32>

func.func @control(%total: !graph.state<?xf32>, %table: !floats {graph.host}, %ids: tensor<?xi64>,
                   %rounds: index, %negates: i1) -> (!floats, !floats {graph.host}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = graph.unique %ids : tensor<?xi64> -> tensor<?xi64>
  %values = graph.take %table[%rows] : !floats, tensor<?xi64> -> !floats

  // A loop and a branch on the device.
  %doubled = scf.for %round = %c0 to %rounds step %c1 iter_args(%x = %values) -> !floats {
    %twice = arith.addf %x, %x : !floats
    scf.yield %twice : !floats
  }
  %sorted = scf.if %negates -> !floats {
    %negated = arith.negf %doubled : !floats
    %ascending, %order = graph.sort %negated : !floats -> !floats, tensor<?xi64>
    scf.yield %ascending : !floats
  } else {
    scf.yield %doubled : !floats
  }

  // A loop that the host steers.
  scf.for %round = %c0 to %rounds step %c1 {
    %held = graph.read %total : !graph.state<?xf32>
    %n = tensor.dim %held, %c0 : !floats
    %next = graph.callback "advance"(%held) size [%n] : (!floats) -> !floats
    graph.write %total, %next : !graph.state<?xf32>
  }

  %sines = math.sin %values {graph.host} : !floats
  return %sorted, %sines : !floats, !floats
}
