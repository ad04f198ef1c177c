// The languages whose own tool leaves little to choose.
import type { Guess, Project } from './project.ts';

export function go(project: Project): Guess | undefined {
  return project.has('go.mod') ? { checks: { lint: 'go vet ./...', test: 'go test ./...' } } : undefined;
}

export function rust(project: Project): Guess | undefined {
  if (!project.has('Cargo.toml')) return undefined;
  const all = /^\[workspace[\].]/m.test(project.text('Cargo.toml')) ? ' --workspace' : '';
  return {
    checks: { lint: project.has('clippy.toml', '.clippy.toml') && `cargo clippy${all}`, test: `cargo test${all}` },
  };
}

export function jvm(project: Project): Guess | undefined {
  if (project.has('pom.xml')) return { checks: { test: `${project.keeps('mvnw') ? './mvnw' : 'mvn'} -B test` } };
  if (!project.has('build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts')) return undefined;
  // A daemon would be ended with its step anyway, as no process outlives one.
  return { checks: { test: `${project.keeps('gradlew') ? './gradlew' : 'gradle'} test --no-daemon` } };
}

export function dart(project: Project): Guess | undefined {
  if (!project.has('pubspec.yaml')) return undefined;
  const tool = /\bsdk: *['"]?flutter\b/.test(project.text('pubspec.yaml')) ? 'flutter' : 'dart';
  return {
    checks: {
      lint: tool === 'flutter' ? 'flutter analyze --no-fatal-infos' : 'dart analyze',
      test: project.has('test') && `${tool} test`,
    },
    setup: `${tool} pub get${project.keeps('pubspec.lock') ? ' --enforce-lockfile' : ''}`,
  };
}

export function ruby(project: Project): Guess | undefined {
  const gems = ['Gemfile', ...project.list('.', /\.gemspec$/)].map(project.text).join('\n');
  const uses = (gem: string) => new RegExp(`^[^#\\n]*['"]${gem}[\\w-]*['"]`, 'm').test(gems);
  const test =
    (uses('rspec') && project.has('spec') && 'bundle exec rspec') ||
    (project.has('test') && project.has('bin/rails') && 'bin/rails test') ||
    (project.has('test') && project.text('Rakefile').includes('TestTask') && 'bundle exec rake test');
  const lint = uses('rubocop') && project.has('.rubocop.yml') && 'bundle exec rubocop';
  // A Gemfile alone may only be for a site's theme, or for an app's release tools.
  if (!project.has('Gemfile') || !(test || lint)) return undefined;
  return {
    checks: { lint, test },
    setup: `${project.keeps('Gemfile.lock') ? 'BUNDLE_FROZEN=true ' : ''}bundle install`,
  };
}

/** `dotnet` refuses to choose among several solutions or projects. */
export function dotnet(project: Project): Guess | undefined {
  const [only, ...others] = project.list('.', /\.(?:slnx?|[cf]sproj|vbproj)$/);
  if (!only || others.length > 0) return undefined;
  const hasTests = /Tests?\b|Specs\b|xunit|nunit|MSTest/i.test(project.text(only));
  return { checks: hasTests ? { test: 'dotnet test' } : { build: 'dotnet build' } };
}
