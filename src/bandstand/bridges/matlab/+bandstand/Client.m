classdef Client < handle
    %CLIENT Steps a bandstand simulation from MATLAB or GNU Octave.
    %   Start the server with "bandstand run FILE --serve". Then:
    %
    %       sim = bandstand.Client();
    %       values = sim.step(10, 'command', {'rover::left_joint.velocity', 2}, ...
    %                         'read', {'rover::left_joint.position', '/scan'});
    %
    %   Messages are structs, and vectors are columns. An error with the identifier
    %   bandstand:input has changed nothing.

    properties (SetAccess = private)
        Time = 0       % Simulated seconds, as of the last reply
        Steps = 0      % How many steps the simulation has taken
        StepSize = 0   % The length of a step, in seconds
        World = ''     % The name of the world
    end

    properties
        Timeout = 600  % The wall seconds to wait for a reply
    end

    properties (Access = private)
        Socket = []
    end

    methods
        function self = Client(host, port, token)
            %CLIENT Connect, by default to 127.0.0.1 at BANDSTAND_PORT or 14581, with the token in BANDSTAND_TOKEN.
            if nargin < 1 || isempty(host), host = '127.0.0.1'; end
            if nargin < 2 || isempty(port), port = str2double(getenv('BANDSTAND_PORT')); end
            if isnan(port), port = 14581; end
            if nargin < 3 || isempty(token), token = getenv('BANDSTAND_TOKEN'); end
            if exist('OCTAVE_VERSION', 'builtin')
                pkg('load', 'instrument-control');
            end
            try
                self.Socket = tcpclient(char(host), port, 'Timeout', 1);
            catch
                error('bandstand:connection', ...
                    'cannot connect to %s:%d. Start a server with "bandstand run FILE --serve".', char(host), port);
            end
            try
                hello = self.request('hello', 'version', 1, 'token', char(token), 'binary_numbers', true);
            catch failure
                self.close();
                rethrow(failure);
            end
            self.StepSize = hello.step_size;
            self.World = hello.world;
        end

        function [values, collected] = step(self, count, varargin)
            %STEP In one round trip: set states, give commands, take COUNT steps, and read.
            %   'set' and 'command' take {name, value, ...}, where a command of [] ends the last.
            %   'duration' ends the commands after so many seconds. 'read' and 'collect' take {name, ...}.
            %   VALUES has a cell for each reading, and COLLECTED a cell of messages for each topic.
            if nargin < 2, count = 1; end
            text = ['{"op":"step","steps":' bandstand.wire.encode(count)];
            readings = 0;
            topics = 0;
            bandstand.wire.requirePairs(varargin);
            for k = 1:2:numel(varargin)
                option = lower(char(varargin{k}));
                value = varargin{k + 1};
                switch option
                    case {'command', 'set'}
                        value = bandstand.wire.encodePairs(value);
                    case 'read'
                        [value, readings] = bandstand.wire.encodeNames(value);
                    case 'collect'
                        [value, topics] = bandstand.wire.encodeNames(value);
                    otherwise
                        value = bandstand.wire.encode(value);
                end
                text = [text ',' jsonencode(option) ':' value]; %#ok<AGROW>
            end
            [reply, data] = self.exchange([text '}']);
            values = bandstand.wire.decodeList(reply.values, readings, data);
            collected = cell(1, topics);
            if topics > 0
                collected = bandstand.wire.decodeList(reply.collected, topics, data);
            end
            for k = 1:topics
                if ~iscell(collected{k}), collected{k} = num2cell(collected{k}); end
            end
            if isfield(reply, 'dropped')
                warning('bandstand:dropped', '%d messages did not fit in the reply. Take fewer steps.', reply.dropped);
            end
        end

        function value = read(self, name)
            %READ Return one signal, without a step.
            values = self.step(0, 'read', {char(name)});
            value = values{1};
        end

        function set(self, varargin)
            %SET Set states and parameters, without a step: set(sim, name, value, ...).
            self.step(0, 'set', varargin);
        end

        function world = describe(self)
            %DESCRIBE List the models, links, joints, sensors, topics and services.
            world = self.request('list');
        end

        function applyWrench(self, link, force, torque, varargin)
            %APPLYWRENCH Push a link. The options are 'point', 'axes', 'duration' and 'name'.
            if nargin < 4, torque = [0 0 0]; end
            self.request('wrench', 'link', link, 'force', force, 'torque', torque, varargin{:});
        end

        function answer = dynamics(self, joints, varargin)
            %DYNAMICS Return the efforts of inverse dynamics and the mass_matrix, and a frame's pose and jacobian.
            %   The options are 'positions', 'velocities', 'accelerations' and 'frame'.
            answer = self.request('dynamics', 'joints', cellstr(joints), varargin{:});
        end

        function response = call(self, service, request)
            %CALL Send a service a struct, and return its response.
            if nargin < 3, request = struct(); end
            reply = self.request('call', 'service', service, 'request', request);
            response = reply.response;
        end

        function name = spawn(self, source, varargin)
            %SPAWN Add a model from XML text, or from a URI or file on the server's search path.
            %   The options are 'name', 'pose', 'args', 'namespace', 'fixed', 'self_collide',
            %   'keyframe', 'joint_positions' and 'activate'.
            reply = self.request('spawn', 'source', source, varargin{:});
            name = reply.name;
        end

        function remove(self, name)
            self.request('remove', 'name', name);
        end

        function reset(self, seed)
            %RESET Go back to time zero, with a new seed if one is given.
            if nargin < 2, seed = []; end
            self.request('reset', 'seed', seed);
        end

        function number = snapshot(self)
            %SNAPSHOT Have the server keep all state, and return the number by which to restore it.
            reply = self.request('snapshot');
            number = reply.snapshot;
        end

        function restore(self, number)
            self.request('restore', 'snapshot', number);
        end

        function forget(self, number)
            %FORGET Free a snapshot, or all of them.
            if nargin < 2, number = []; end
            self.request('forget', 'snapshot', number);
        end

        function close(self)
            %CLOSE Leave the world, paused, for the next client.
            self.Socket = [];
        end
    end

    methods (Access = private)
        function reply = request(self, op, varargin)
            [reply, data] = self.exchange(bandstand.wire.encodePairs([{'op', op}, varargin]));
            reply = bandstand.wire.decode(reply, data);
        end

        function [reply, data] = exchange(self, text)
            % The socket is put back only after a whole reply. Else, after Ctrl-C, the next request would get this one's.
            socket = self.Socket;
            if isnumeric(socket)
                error('bandstand:connection', 'the connection is closed. Make a new bandstand.Client.');
            end
            self.Socket = [];
            write(socket, bandstand.wire.frame(text));
            [reply, data] = bandstand.wire.receive(socket, self.Timeout);
            self.Socket = socket;
            if isfield(reply, 'error')
                error(['bandstand:' reply.kind], '%s', reply.error);
            end
            self.Time = typecast(data(reply.time.at + (1:8)), 'double');
            self.Steps = reply.steps;
            if isfield(reply, 'findings')
                warning('bandstand:finding', '%s', strjoin(reply.findings(:)', newline));
            end
        end
    end
end
