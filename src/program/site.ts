export type WorkspaceKind = 'in_place' | 'worktree';

/** Where a run's steps work. */
export interface Site {
  kind: WorkspaceKind;
  /** Their working folder: the project's, or the same place in the worktree. */
  dir: string;
  /** Absent when the run takes no snapshots. */
  repository?: Repository;
}

export interface Repository {
  /** The top of the workspace's files. */
  root: string;
  /** The top of the user's own. In place, it is the same. */
  checkout: string;
  /** The project's folder, from the top. */
  prefix: string;
  /** For a folder outside git: a repository of Gatewalk's own, kept with the run. */
  gitDir?: string;
  /** The folder that snapshots cover, from the top. Empty for all. */
  within: string;
  /** What no snapshot or commit holds, from the top: the artifact folder, and `copied`. */
  uncaptured: string[];
  /** The untracked files that a worktree is given. */
  copied: string[];
  /** Set where the run may commit. */
  start?: {
    /** The commit that the run started from. */
    fork: string;
    /** The branch that it commits to. Absent on a detached HEAD. */
    branch?: string;
    /** The branch that its pull request is for. */
    base?: string;
  };
}

/** A script that the engine runs. Values reach it only through `env`. */
export interface Script {
  text: string;
  cwd: string;
  env?: Record<string, string | undefined>;
}
