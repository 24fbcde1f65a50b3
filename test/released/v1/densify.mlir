func.func @densify(%rows: !graph.rsp<?x?xf32>) -> tensor<?x?xf32> {
  %dense = graph.cast_storage %rows : !graph.rsp<?x?xf32> -> tensor<?x?xf32>
  return %dense : tensor<?x?xf32>
}
