import 'react-diff-view/style/index.css';
import './styles/base.css';
import './styles/forms.css';
import './styles/cards.css';
import './styles/frame.css';
import './styles/run.css';
import './styles/graph.css';
import './styles/documents.css';
import './styles/charts.css';
import { createRoot } from 'react-dom/client';
import { keepKey } from './api.ts';
import { App } from './app.tsx';

keepKey();
const page = document.getElementById('page');
if (page) createRoot(page).render(<App />);
