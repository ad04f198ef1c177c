import type { Part, Template } from '../program/specs.ts';
import { pathsIn } from '../templates/parse.ts';
import { render, valueAt, type Values } from '../templates/render.ts';

/** A path as the user would write it. */
const nameOf = ([root = '', ...rest]: string[]) =>
  (['var', 'place', 'stages'].includes(root) ? rest : [root, ...rest]).join('.');

/** The template's text, with what `values` does not hold shown as `<name>`. Both sides of an open `#if` are shown. */
export function sketch(template: Template, values: Values): string {
  const isKnown = (parts: Template) => pathsIn(parts).every((path) => valueAt(values, path) !== undefined);
  const bare = (parts: Template) => sketch(parts, values).replace(/^<(.*)>$/, '$1');

  function sketchPart(part: Part): string {
    if (typeof part === 'string' || isKnown([part])) return render([part], values);
    if ('path' in part) return part.path.join('.') === 'run.item_dir' ? '/item-<number>' : `<${nameOf(part.path)}>`;
    if ('value' in part) return `<${bare(part.value)}, or else "${part.fallback}">`;
    const [yes, no] = [sketch(part.yes, values), sketch(part.no, values)];
    if (isKnown(part.test)) return render([{ test: part.test, yes: [yes], no: [no] }], values);
    return `<if ${bare(part.test)}>${yes}${no && `<else>${no}`}<end if>`;
  }
  return template.map(sketchPart).join('');
}
