import { parse } from 'plist';
import { loginService } from '../../src/engine/login-service.ts';

const home = { dir: '/homes/50% "odd" & <$X>', queue: 'gatewalk-1' };
const env = { PATH: '/bin', ANTHROPIC_API_KEY: 'secret' };

test("a home's name stays text in a systemd unit, and no key is written there", () => {
  const { text } = loginService(home, env, 'linux');
  expect(text.match(/^Environment=.*/gm)).toEqual([
    'Environment="PATH=/bin"',
    String.raw`Environment="GATEWALK_HOME=/homes/50%% \"odd\" & <$X>"`,
  ]);
});

test('and so in a launchd agent', () => {
  const { text, file } = loginService(home, env, 'darwin');
  expect(file).toMatch(/Library\/LaunchAgents\/gatewalk-1\.plist$/);
  expect(parse(text)).toMatchObject({ RunAtLoad: true, AbandonProcessGroup: true });
  expect(parse(text).EnvironmentVariables).toEqual({ PATH: '/bin', GATEWALK_HOME: home.dir });
});
