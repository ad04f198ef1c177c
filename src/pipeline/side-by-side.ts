import { withDescendants, type Declared } from './declare.ts';

/** Steps that run at once share one workspace, where a change cannot be traced to the step that made it. */
export function checkSideBySide(members: Declared[][]) {
  const branches = members.map((member) => member.flatMap(withDescendants));
  const writers = new Map<string, Declared[]>();
  for (const branch of branches) {
    const writer = branches
      .filter((other) => other !== branch)
      .flatMap((other) => other.filter((stage) => stage.access === 'writes' || stage.savesInTree))[0];
    for (const { name, access, isScoped, output, at } of branch) {
      if (output !== undefined && !output.includes('{stage_dir}')) {
        if ((writers.get(output) ?? branch) !== branch)
          at.in('output').error('Another member of the block writes this file at the same time.');
        writers.set(output, branch);
      }
      if (access === 'ships') at.in('type').error('A stage that commits or pushes cannot run beside others.');
      if (!writer || (access !== 'reads' && !isScoped)) continue;
      const fix = writer.savesInTree ? 'put its output under {artifact_dir}' : 'give it "read_only: true"';
      at.in('name').error(
        `"${name}" ${access === 'reads' ? 'is read-only' : 'has a scope'}, and would be blamed for what "${writer.name}" changes beside it. ` +
          `Move "${writer.name}" out of the block, or ${fix}.`,
      );
    }
  }
}
