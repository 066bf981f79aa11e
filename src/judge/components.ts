interface Visit<Node> {
  node: Node;
  edges: Node[];
  next: number;
  index: number;
  lowest: number;
}

/**
 * Tarjan's strongly connected components, each given after all that it reaches. It keeps its own stack, as a chain of
 * links may be longer than the call stack allows.
 */
export function forEachComponent<Node>(
  start: Node,
  edgesOf: (node: Node) => Node[],
  isDone: (node: Node) => boolean,
  onComponent: (members: Node[]) => void,
): void {
  const visits = new Map<Node, Visit<Node>>();
  const open: Node[] = [];
  const path: Visit<Node>[] = [];
  const enter = (node: Node): void => {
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
