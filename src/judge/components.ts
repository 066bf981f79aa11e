interface Visit<Vertex> {
  node: Vertex;
  edges: Vertex[];
  next: number;
  index: number;
  lowest: number;
}

/**
 * Tarjan's strongly connected components, each given after all that it reaches. It keeps its own stack, as a chain of
 * links may be longer than the call stack allows.
 */
export function forEachComponent<Vertex>(
  start: Vertex,
  edgesOf: (node: Vertex) => Vertex[],
  isDone: (node: Vertex) => boolean,
  onComponent: (members: Vertex[]) => void,
): void {
  const visits = new Map<Vertex, Visit<Vertex>>();
  const open: Vertex[] = [];
  const path: Visit<Vertex>[] = [];
  const enter = (node: Vertex): void => {
    const visit = { node, edges: edgesOf(node), next: 0, index: open.length, lowest: open.length };
    visits.set(node, visit);
    open.push(node);
    path.push(visit);
  };
  enter(start);
  for (let visit = path.at(-1); visit; visit = path.at(-1)) {
    const target = visit.edges[visit.next++];
    if (target === undefined) {
      path.pop();
      if (visit.lowest === visit.index) onComponent(open.splice(visit.index));
      const parent = path.at(-1);
      if (parent) parent.lowest = Math.min(parent.lowest, visit.lowest);
    } else if (!isDone(target)) {
      const seen = visits.get(target);
      if (seen) visit.lowest = Math.min(visit.lowest, seen.index);
      else enter(target);
    }
  }
}
