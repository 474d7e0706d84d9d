/**
 * Makes a node look like a fresh one, and returns the node that is now in the page. What is the same is left alone,
 * and text that has grown is appended to, so that a selection, a scroll position and the focus all survive.
 */
export function patch<Kind extends ChildNode>(old: Kind, fresh: Kind): Kind {
  if (old.nodeName !== fresh.nodeName) {
    old.replaceWith(fresh);
    return fresh;
  }
  if (old instanceof Text && fresh instanceof Text) {
    if (!fresh.data.startsWith(old.data)) old.data = fresh.data;
    else if (fresh.length > old.length) old.appendData(fresh.data.slice(old.length));
  } else if (old instanceof Element && fresh instanceof Element && !old.isEqualNode(fresh)) {
    patchAttributes(old, fresh);
    patchChildren(old, [...fresh.childNodes]);
  }
  return old;
}

export function patchChildren(parent: Element, fresh: ChildNode[]): void {
  const old = [...parent.childNodes];
  for (const [index, node] of fresh.entries()) {
    const before = old[index];
    if (before) patch(before, node);
    else parent.append(node);
  }
  for (const node of old.slice(fresh.length)) node.remove();
}

function patchAttributes(old: Element, fresh: Element): void {
  // Folding is the user's. Only a change of state, which is a change of class, may unfold.
  const unfolds = old.className !== fresh.className;
  for (const name of old.getAttributeNames())
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && (name !== "open" || unfolds)) old.setAttribute(name, value);
  }
}
