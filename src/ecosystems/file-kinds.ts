// What kind of file a name stands for, in any language.

/** A document. Other `.txt` files may be data or settings, such as `requirements.txt`. */
export const isProse = (file: string): boolean =>
  /\.(mdx?|markdown|rst|adoc)$|(^|\/)(readme|change(s|log)|history|news|authors|licen[cs]e)(\.txt)?$/i.test(file);
