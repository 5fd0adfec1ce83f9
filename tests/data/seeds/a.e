7 9 2.5
9 7 1
a.v
9
7
a.properties
graph.a.meta.vertices = 2
graph.a.directed = false
graph.a.edge-properties.names = weight
