import type { Plan, PlanTask } from './plan.ts';

/** The tasks that are not done. One that waited for a finished task waits for what that task waited for. */
export function openTasks({ tasks }: Plan): PlanTask[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const settled = new Map<string, string[]>();

  function openNeeds({ id, depends_on }: PlanTask): string[] {
    const needs = settled.get(id) ?? [
      ...new Set(
        depends_on.flatMap((other) => {
          const task = byId.get(other);
          return task?.done ? openNeeds(task) : [other];
        }),
      ),
    ];
    settled.set(id, needs);
    return needs;
  }

  return tasks.filter(({ done }) => !done).map((task) => ({ ...task, depends_on: openNeeds(task) }));
}
